#include "spawn/mounts.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "base/folder.h"
#include "base/path.h"

#define NOTHING_SPECIAL (MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)

enum {
    FEW_MOUNTS = 64
};

/* A mount that is not attached yet. These descriptors are closed before the command starts. */
typedef struct {
    int fd; /* -1 if it is passed over */
    bool folder;
    bool seal; /* make it read-only, once the mount points within it exist */
} Prepared;

/* Unlike a remount, this leaves alone the flags that the kernel has locked. */
static int restrict_mount(int fd, unsigned flags, uint64_t attributes)
{
    struct mount_attr change = {.attr_set = attributes};
    return mount_setattr(fd, "", AT_EMPTY_PATH | flags, &change, sizeof(change));
}

/* Recursive, because a user namespace may not uncover what the host has mounted over. */
static int clone_tree(int dir, const char *path, uint64_t attributes)
{
    unsigned flags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH;
    SCOPED_FD int tree = open_tree(dir, path, flags);
    if (tree < 0 || (attributes && restrict_mount(tree, AT_RECURSIVE, attributes) < 0))
        return -1;
    return fd_take(&tree);
}

static int new_file_system(const char *type, const char *mode, unsigned attributes)
{
    SCOPED_FD int context = fsopen(type, FSOPEN_CLOEXEC);
    if (context < 0 || fsconfig(context, FSCONFIG_SET_STRING, "source", type, 0) < 0 ||
        (mode && fsconfig(context, FSCONFIG_SET_STRING, "mode", mode, 0) < 0) ||
        fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -1;
    return fsmount(context, FSMOUNT_CLOEXEC, attributes);
}

/* The kernel allows a new proc or sysfs only with the access-time flags of the visible one. */
static int new_kernel_file_system(const char *type, const char *visible, unsigned attributes)
{
    struct statvfs status;
    if (statvfs(visible, &status) == 0) {
        attributes |= status.f_flag & ST_NODIRATIME ? MOUNT_ATTR_NODIRATIME : 0;
        if (!(status.f_flag & ST_RELATIME))
            attributes |= status.f_flag & ST_NOATIME ? MOUNT_ATTR_NOATIME : MOUNT_ATTR_STRICTATIME;
    }
    return new_file_system(type, NULL, NOTHING_SPECIAL | MOUNT_ATTR_NOEXEC | attributes);
}

/* A file is covered with a device that may not be opened, a folder with an empty one. */
static int prepare_cover(const Mount *mount, bool holds_mounts, Prepared *out)
{
    struct stat status;
    if (stat(mount->source, &status) < 0)
        return -1;
    out->folder = S_ISDIR(status.st_mode);
    out->seal = out->folder && holds_mounts;
    if (!out->folder)
        return clone_tree(AT_FDCWD, "/dev/null", MOUNT_ATTR_RDONLY | NOTHING_SPECIAL);
    return new_file_system("tmpfs", holds_mounts ? "111" : "0",
                           NOTHING_SPECIAL | (holds_mounts ? 0 : MOUNT_ATTR_RDONLY));
}

static int prepare_bind(const Mount *mount, Prepared *out)
{
    struct stat status;
    SCOPED_FD int tree =
        clone_tree(AT_FDCWD, mount->source, mount->kind == MOUNT_READ_ONLY ? MOUNT_ATTR_RDONLY : 0);
    if (tree < 0 || fstat(tree, &status) < 0)
        return -1;
    out->folder = S_ISDIR(status.st_mode);
    return fd_take(&tree);
}

static int prepare(const Mount *mount, bool holds_mounts, Prepared *out, Error *error)
{
    *out = (Prepared){.fd = -1, .folder = true};
    switch (mount->kind) {
    case MOUNT_LINK:
        return 0;
    case MOUNT_READ_ONLY:
    case MOUNT_WRITABLE:
        out->fd = prepare_bind(mount, out);
        break;
    case MOUNT_HIDDEN:
        out->fd = prepare_cover(mount, holds_mounts, out);
        break;
    case MOUNT_TMPFS:
        out->fd = new_file_system("tmpfs", "1777", NOTHING_SPECIAL);
        break;
    case MOUNT_PROC:
        out->fd =
            mount->source ? prepare_bind(mount, out) : new_kernel_file_system("proc", "/proc", 0);
        break;
    case MOUNT_SYS:
        out->fd = new_kernel_file_system("sysfs", "/sys", MOUNT_ATTR_RDONLY);
        break;
    }
    if (out->fd >= 0 ||
        (mount->optional && (errno == ENOENT || errno == ENOTDIR || errno == EACCES)))
        return 0;
    if ((mount->kind == MOUNT_PROC || mount->kind == MOUNT_SYS) && !mount->source && errno == EPERM)
        return error_set(error, EPERM,
                         "cannot mount a fresh %s, because parts of this one are masked, as in a "
                         "container. Start it with --security-opt systempaths=unconfined, or pass "
                         "--backend landlock for weaker isolation",
                         mount->target);
    if (mount->kind == MOUNT_WRITABLE)
        return error_errno(error, "make %s writable", mount->source);
    return error_errno(error, "mount %s", mount->source ?: mount->target);
}

static int attach_to(int tree, int dir, const char *path)
{
    return move_mount(tree, "", dir, path, MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

static int make_mount_point(Arena *arena, int root, const char *path, bool folder, Error *error)
{
    if (folder)
        return folder_make_beneath(root, path, error);
    SCOPED_FD int parent = folder_make_beneath(root, path_parent(arena, path), error);
    if (parent < 0)
        return -1;
    int file = folder_open_beneath(parent, path_name(path), O_RDONLY | O_CREAT | O_EXCL, 0644);
    return file < 0 ? error_errno(error, "make the file") : file;
}

/* What is there already came with a bind, and is the same link. */
static int make_link(Arena *arena, int root, const Mount *link, Error *error)
{
    const char *path = link->target + 1;
    SCOPED_FD int parent = folder_make_beneath(root, path_parent(arena, path), error);
    if (parent < 0)
        return error->code == EROFS ? 0 : -1;
    if (symlinkat(link->source, parent, path_name(path)) < 0 && errno != EEXIST && errno != EROFS)
        return error_errno(error, "make the link %s", link->target);
    return 0;
}

/*
 * The host's root needs no capability to write to /proc/sys, so that is made read-only. A sandbox
 * within this one could then mount no /proc of its own, as the kernel wants to find one with
 * nothing covered. So one such is left underneath, where no path leads.
 */
static int guard_proc(int proc, int root)
{
    static const char *const guarded[] = {"sys", "sysrq-trigger"};
    SCOPED_FD int spare = clone_tree(proc, "", 0), top = clone_tree(proc, "", 0);
    if (spare < 0 || top < 0 || attach_to(spare, proc, "sys") < 0 ||
        attach_to(top, root, "proc") < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(guarded); i++) {
        SCOPED_FD int cover = clone_tree(top, guarded[i], MOUNT_ATTR_RDONLY);
        if (cover < 0 ? errno != ENOENT : attach_to(cover, top, guarded[i]) < 0)
            return -1;
    }
    return 0;
}

static int attach(Arena *arena, int root, const Mount *mount, const Prepared *prepared,
                  Error *error)
{
    if (mount->kind == MOUNT_LINK)
        return make_link(arena, root, mount, error);
    if (prepared->fd < 0)
        return 0;
    const char *path = mount->target + 1;
    SCOPED_FD int point = folder_open_beneath(root, path, O_PATH, 0);
    if (point < 0 && errno != ENOENT)
        return error_errno(error, "open the mount point %s", mount->target);
    if (point < 0 && mount->kind == MOUNT_HIDDEN)
        return 0;
    if (point < 0 && (point = make_mount_point(arena, root, path, prepared->folder, error)) < 0)
        return error->code == EROFS
                   ? error_set(error, ENOENT, "the mount point %s does not exist", mount->target)
                   : error_wrap(error, "make the mount point %s", mount->target);
    if (attach_to(prepared->fd, point, "") < 0)
        return error_errno(error, "mount on %s", mount->target);
    if (mount->kind == MOUNT_PROC && faccessat(prepared->fd, "sys/kernel/panic", W_OK, 0) == 0 &&
        guard_proc(prepared->fd, root) < 0)
        return error_errno(error, "make /proc/sys read-only");
    return 0;
}

/* A new root is stacked on the old one, until pivot_root swaps them. */
static int open_root(const MountPlan *plan, Error *error)
{
    if (plan->host == CONFINEMENT__HOST__ABSENT) {
        SCOPED_FD int root = plan->root ? clone_tree(AT_FDCWD, plan->root, 0)
                                        : new_file_system("tmpfs", "755", NOTHING_SPECIAL);
        if (root < 0 || attach_to(root, AT_FDCWD, "/") < 0)
            return error_errno(error, "mount a new root");
        return fd_take(&root);
    }
    SCOPED_FD int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0 || (plan->host == CONFINEMENT__HOST__READ_ONLY &&
                     restrict_mount(root, AT_RECURSIVE, MOUNT_ATTR_RDONLY) < 0))
        return error_errno(error, "make the host read-only");
    return fd_take(&root);
}

static int enter_root(int root, Error *error)
{
    if (fchdir(root) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0 ||
        restrict_mount(root, 0, MOUNT_ATTR_RDONLY) < 0)
        return error_errno(error, "enter the new root");
    return 0;
}

int mounts_detach(Error *error)
{
    struct mount_attr change = {.propagation = MS_PRIVATE};
    if (mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &change, sizeof(change)) < 0)
        return error_errno(error, "make the mounts private");
    return 0;
}

static int make_all(Arena *arena, const MountPlan *plan, Error *error)
{
    Prepared *prepared = ARENA_ARRAY(arena, Prepared, plan->count);
    for (size_t i = 0; i < plan->count; i++) {
        const Mount *mount = &plan->mounts[i];
        bool holds_mounts = i + 1 < plan->count && path_beneath(mount[1].target, mount->target);
        if (prepare(mount, holds_mounts, &prepared[i], error) < 0)
            return -1;
    }

    SCOPED_FD int root = open_root(plan, error);
    if (root < 0)
        return -1;
    for (size_t i = 0; i < plan->count; i++)
        if (attach(arena, root, &plan->mounts[i], &prepared[i], error) < 0)
            return -1;
    for (size_t i = 0; i < plan->count; i++) {
        if (prepared[i].seal && restrict_mount(prepared[i].fd, 0, MOUNT_ATTR_RDONLY) < 0)
            return error_errno(error, "make %s read-only", plan->mounts[i].target);
        fd_close(&prepared[i].fd);
    }
    if (plan->host == CONFINEMENT__HOST__ABSENT && enter_root(root, error) < 0)
        return -1;
    return fd_take(&root);
}

/* Each mount holds a descriptor until all are attached, and each input may be a mount. */
int mounts_make(Arena *arena, const MountPlan *plan, Error *error)
{
    struct rlimit limit;
    bool raised = plan->count > FEW_MOUNTS && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
                  setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0;
    SCOPED_FD int root = make_all(arena, plan, error);
    if (root >= 0 && raised && setrlimit(RLIMIT_NOFILE, &limit) < 0)
        return error_errno(error, "restore the limit on open files");
    return fd_take(&root);
}
