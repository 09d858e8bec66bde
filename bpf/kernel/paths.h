/* The kernel's own paths: of open files, and of where a process stands. */
#pragma once

#include "bpf/kernel/report.h"

enum {
    MOST_MOUNTS = 1 << 14,
    /* How far above a deep path's end the folder lies whose path is kept. */
    MARK_STEPS = 16,
};

static __always_inline __u64 folder_key(Work *work)
{
    struct dentry *dentry = (void *)work->dentry;
    return mix(mix(work->folder_salt, work->mount), BPF_CORE_READ(dentry, d_inode, i_ino));
}

static __always_inline char *deep_path(const Work *work)
{
    __u32 hook = work->hook;
    return bpf_map_lookup_elem(&deep_paths, &hook);
}

/*
 * Ends a walk that has reached the folder whose path an earlier one kept. Otherwise an action that
 * goes down n folders would cost n * n steps.
 */
static __always_inline int take_deep_folder(Work *work)
{
    if (work->dentry != work->deep_dentry || folder_key(work) != work->deep_key)
        return 0;
    __u64 length = work->deep_length;
    char *path = deep_path(work);
    barrier_var(length);
    if (!path || length > PATH_MAX || work->used - work->field_start + length >= PATH_MAX)
        return 0;
    bpf_probe_read_kernel(event_end(work), length, path);
    work->used += length;
    return work->arrived = 1;
}

/* Keeps the path of the marked folder, from a walk that has arrived. */
static __always_inline void keep_deep_folder(Work *work)
{
    __u64 length = work->used - work->marked_at;
    char *path = deep_path(work);
    barrier_var(length);
    if (!path || length > PATH_MAX)
        return;
    bpf_probe_read_kernel(path, length, event_end(work) - length);
    work->deep_length = length;
    work->deep_dentry = work->marked_dentry;
    work->deep_key = work->marked_key;
}

/* One step towards the root of the mount namespace or, without a mount, of the file system. */
static long path_step(__u64 index, Work **context)
{
    Work *work = *context;
    struct dentry *dentry = (void *)work->dentry;
    struct mount *mount = (void *)work->mount;
    work->steps = index;
    if (take_deep_folder(work))
        return LOOP_END;
    if (index == MARK_STEPS) {
        work->marked_dentry = work->dentry;
        work->marked_key = folder_key(work);
        work->marked_at = work->used;
    }
    if (mount && dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
        struct mount *above = BPF_CORE_READ(mount, mnt_parent);
        work->arrived = above == mount;
        work->dentry = (__u64)BPF_CORE_READ(mount, mnt_mountpoint);
        work->mount = (__u64)above;
        return work->arrived ? LOOP_END : LOOP_ON;
    }
    struct dentry *parent = BPF_CORE_READ(dentry, d_parent);
    if (parent == dentry) {
        work->arrived = !mount;
        work->dentry = 0; /* a pipe, a socket or a memfd: it is in no tree */
        return LOOP_END;
    }
    const void *name = BPF_CORE_READ(dentry, d_name.name);
    long length = bpf_probe_read_kernel_str(event_end(work), NAME_MAX + 1, name);
    if (length <= 0)
        return LOOP_END;
    work->used += length;
    work->dentry = (__u64)parent;
    return work->used - work->field_start < PATH_MAX ? LOOP_ON : LOOP_END;
}

/* After a call that succeeded: what is remembered of names and paths may no longer hold. */
static __always_inline void note_changes(WatchedSandbox *sandbox, CallKind kind)
{
    if (call_changes_names(kind))
        __sync_fetch_and_add(&sandbox->epoch, 1);
    if (kind == CALL_UNLINK || kind == CALL_RMDIR)
        sandbox->removed = 1;
    if (kind == CALL_RENAME || kind == CALL_MOUNT || (kind == CALL_MKDIR && sandbox->removed)) {
        sandbox->removed = kind == CALL_RENAME; /* it may have replaced a folder */
        __sync_fetch_and_add(&sandbox->moves, 1);
    }
    if (kind == CALL_MOUNT)
        sandbox->rearranged = 1;
}

/* Adds a path as a field, or fails and leaves the field empty. */
__noinline int event_add_path(Work *work, WatchedSandbox *sandbox, __u64 field, __u64 vfsmount,
                              __u64 dentry)
{
    if (!work || !sandbox)
        return -1;
    Work *context = work;
    work->mount = vfsmount ? (__u64)CONTAINER(vfsmount, struct mount, mnt) : 0;
    work->dentry = dentry;
    work->arrived = 0;
    work->folder_salt = mix(sandbox->salt, sandbox->moves);
    bpf_loop(PATH_MAX, path_step, &context, 0);
    if (!work->arrived) {
        work->used = work->field_start;
        return work->dentry ? miss(sandbox, MISS_CUT) : -1;
    }
    if (work->steps > 2 * MARK_STEPS)
        keep_deep_folder(work);
    *event_end(work) = '\0';
    work->used++;
    event_close_field(work, field);
    return 0;
}

static __always_inline int event_add_file(Work *work, WatchedSandbox *sandbox, EventField field,
                                          struct file *file)
{
    if (!file)
        return -1;
    return event_add_path(work, sandbox, field, (__u64)BPF_CORE_READ(file, f_path.mnt),
                          (__u64)BPF_CORE_READ(file, f_path.dentry));
}

static __always_inline struct file *file_of(int descriptor)
{
    struct fdtable *table = bpf_get_current_task_btf()->files->fdt;
    struct file *file = NULL;
    if ((unsigned int)descriptor < table->max_fds)
        bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + descriptor);
    return file;
}

/* The inode's number is there because a dentry's memory is reused. */
static __always_inline __u64 mix_file(__u64 hash, struct file *file)
{
    if (!file)
        return hash;
    hash = mix(hash, (__u64)BPF_CORE_READ(file, f_path.mnt));
    hash = mix(hash, (__u64)BPF_CORE_READ(file, f_path.dentry));
    return mix(hash, BPF_CORE_READ(file, f_inode, i_ino));
}

/* What tells the current program image from every other. */
static __always_inline __u64 mix_process(__u64 hash)
{
    struct task_struct *task = bpf_get_current_task_btf();
    return mix(mix(hash, task->group_leader->start_time), task->self_exec_id << 32 | task->tgid);
}

typedef struct {
    Work *work;
    WatchedSandbox *sandbox;
} Context;

/* Reports a mount on the way down the tree. An odd `next_mount` is on the way back up. */
static long mount_step(__u64 index, Context *context)
{
    Work *work = context->work;
    struct mount *mount = (void *)(work->next_mount & ~1ull);
    struct mount *parent = BPF_CORE_READ(mount, mnt_parent);
    if (work->next_mount & 1) {
        if (parent == mount) {
            work->next_mount = 0;
            return LOOP_END;
        }
        struct list_head *sibling = BPF_CORE_READ(mount, mnt_child.next);
        work->next_mount = sibling == &parent->mnt_mounts
                               ? (__u64)parent | 1
                               : (__u64)CONTAINER(sibling, struct mount, mnt_child);
        return LOOP_ON;
    }

    Event *event = event_begin(work, EVENT_MOUNT);
    event->number = work->number;
    event->mount.id = BPF_CORE_READ(mount, mnt_id);
    event->mount.parent = BPF_CORE_READ(parent, mnt_id);
    event->mount.device = BPF_CORE_READ(mount, mnt.mnt_sb, s_dev);
    __u64 root = (__u64)BPF_CORE_READ(mount, mnt.mnt_root);
    event_add_kernel_string(work, FIELD_FILE_SYSTEM,
                            BPF_CORE_READ(mount, mnt.mnt_sb, s_type, name));
    event_add_path(work, context->sandbox, FIELD_MOUNT_POINT, (__u64)&mount->mnt, root);
    event_add_path(work, context->sandbox, FIELD_MOUNT_ROOT, 0, root);
    event_deliver(work, context->sandbox);

    struct list_head *child = BPF_CORE_READ(mount, mnt_mounts.next);
    work->next_mount = child == &mount->mnt_mounts
                           ? (__u64)mount | 1
                           : (__u64)CONTAINER(child, struct mount, mnt_child);
    return LOOP_ON;
}

/* The number of the mounts of a namespace that the action made, which are reported if new. */
static __always_inline __u32 introduce_mounts(Work *work, WatchedSandbox *sandbox,
                                              struct mnt_namespace *namespace)
{
    /* `event` is unique to a state of the mounts, but for the 0 of a fresh copy. */
    __u64 key = mix_pointer(work, sandbox->salt, namespace);
    key = namespace->event ? mix(key, namespace->event) : mix_process(key);
    __u32 number = recall(key);
    if (number)
        return number;
    Context context = {work, sandbox};
    work->number = next_number(sandbox);
    work->next_mount = (__u64)BPF_CORE_READ(namespace, root);
    bpf_loop(2 * MOST_MOUNTS, mount_step, &context, 0);
    if (work->next_mount)
        miss(sandbox, MISS_LOST);
    remember(key, work->number);
    return work->number;
}

/* A command with capabilities starts in a copy of init's mounts, which it may then change. */
static __always_inline int has_sandbox_mounts(const WatchedSandbox *sandbox, __u64 namespace)
{
    if (namespace == sandbox->init_mounts)
        return 1;
    return namespace == sandbox->command_mounts && !sandbox->rearranged;
}

/*
 * The number of the current root, working directory and mounts, or 0. They are walked and reported
 * only when they are new, so that an event need not carry them.
 */
__noinline __u32 introduce_viewpoint(Work *work, WatchedSandbox *sandbox)
{
    if (!work || !sandbox)
        return 0;
    struct task_struct *task = bpf_get_current_task_btf();
    struct fs_struct *fs = task->fs;
    struct mnt_namespace *namespace = task->nsproxy->mnt_ns;
    __u32 mounts = 0;
    if (!has_sandbox_mounts(sandbox, (__u64) namespace))
        mounts = introduce_mounts(work, sandbox, namespace);

    __u64 key =
        mix(mix(sandbox->salt, sandbox->epoch << 32 | mounts), fs->pwd.dentry->d_inode->i_ino);
    key = mix_pointer(work, mix_pointer(work, key, fs->pwd.mnt), fs->pwd.dentry);
    key = mix_pointer(work, mix_pointer(work, key, fs->root.mnt), fs->root.dentry);
    __u32 number = recall(key);
    if (number)
        return number;

    Event *event = event_begin(work, EVENT_VIEWPOINT);
    event->viewpoint = number = next_number(sandbox);
    event->number = mounts;
    event_add_path(work, sandbox, FIELD_ROOT, (__u64)BPF_CORE_READ(fs, root.mnt),
                   (__u64)BPF_CORE_READ(fs, root.dentry));
    event_add_path(work, sandbox, FIELD_DIRECTORY, (__u64)BPF_CORE_READ(fs, pwd.mnt),
                   (__u64)BPF_CORE_READ(fs, pwd.dentry));
    if (event_deliver(work, sandbox) < 0)
        return 0;
    remember(key, number);
    return number;
}
