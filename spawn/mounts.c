#include "spawn/mounts.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/table.h"
#include "spawn/mount_calls.h"

enum {
    FEW_MOUNTS = 64
};

/* A mount that is not attached yet. These descriptors are closed before the command starts. */
typedef struct {
    int fd; /* -1 if it is passed over */
    bool folder;
    bool read_only_later; /* once the mount points within it exist */
} DetachedMount;

/* The kernel allows a new proc or sysfs only with the access-time flags of the visible one. */
static int new_kernel_file_system(const char *type, const char *visible, unsigned attributes)
{
    struct statvfs status;
    if (statvfs(visible, &status) == 0) {
        attributes |= status.f_flag & ST_NODIRATIME ? MOUNT_ATTR_NODIRATIME : 0;
        if (!(status.f_flag & ST_RELATIME))
            attributes |= status.f_flag & ST_NOATIME ? MOUNT_ATTR_NOATIME : MOUNT_ATTR_STRICTATIME;
    }
    return mount_new(type, "", MOUNT_NOTHING_SPECIAL | MOUNT_ATTR_NOEXEC | attributes);
}

/* A file is covered with a device that may not be opened, a folder with an empty one. */
static int prepare_cover(const PlannedMount *mount, bool holds_mounts)
{
    struct stat status;
    if (stat(mount->source, &status) < 0)
        return -1;
    if (!S_ISDIR(status.st_mode))
        return mount_clone(AT_FDCWD, "/dev/null", MOUNT_ATTR_RDONLY | MOUNT_NOTHING_SPECIAL);
    const char *mode = holds_mounts ? "mode=111" : "mode=0";
    return mount_new("tmpfs", mount->kind == MOUNT_EMPTY ? "mode=755" : mode,
                     MOUNT_NOTHING_SPECIAL | (holds_mounts ? 0 : MOUNT_ATTR_RDONLY));
}

/* Returns a detached mount, or fails with errno. */
static int make_detached(const PlannedMount *mount, bool holds_mounts, OverlayScratch *scratch)
{
    switch (mount->kind) {
    case MOUNT_OVERLAY:
        return mount_overlay(scratch, mount->source);
    case MOUNT_DISPOSABLE:
        return mount_disposable(scratch, mount->source);
    case MOUNT_TERMINALS:
        return mount_new("devpts", "ptmxmode=666", MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC);
    case MOUNT_HIDDEN:
    case MOUNT_EMPTY:
        return prepare_cover(mount, holds_mounts);
    case MOUNT_TMPFS:
        return mount_new("tmpfs", "mode=1777", MOUNT_NOTHING_SPECIAL);
    case MOUNT_PROC:
        return mount->source ? mount_clone(AT_FDCWD, mount->source, 0)
                             : new_kernel_file_system("proc", "/proc", 0);
    case MOUNT_SYS:
        return new_kernel_file_system("sysfs", "/sys", MOUNT_ATTR_RDONLY);
    default:
        return mount_clone(AT_FDCWD, mount->source,
                           mount->kind == MOUNT_READ_ONLY ? MOUNT_ATTR_RDONLY : 0);
    }
}

static int explain_failure(const PlannedMount *mount, Error *error)
{
    if ((mount->kind == MOUNT_PROC || mount->kind == MOUNT_SYS) && !mount->source && errno == EPERM)
        return error_set(error, EPERM,
                         "cannot mount a fresh %s, because parts of this one are masked, as in a "
                         "container. Start it with --security-opt systempaths=unconfined, or, for "
                         "weaker isolation, pass --backend landlock to Spinney or "
                         "--spinney_backend=auto to Bazel",
                         mount->target);
    if (mount->kind == MOUNT_WRITABLE)
        return error_errno(error, "make %s writable", mount->source);
    if (mount->kind == MOUNT_OVERLAY || mount->kind == MOUNT_DISPOSABLE)
        return error_errno(error, "show %s through an overlay", mount->source);
    return error_errno(error, "mount %s", mount->source ?: mount->target);
}

static int prepare(const MountPlan *plan, size_t index, OverlayScratch *scratch, DetachedMount *out,
                   Error *error)
{
    const PlannedMount *mount = &plan->list.items[index];
    *out = (DetachedMount){.fd = -1};
    if (mount->kind == MOUNT_LINK || mount->kind == MOUNT_FOLDER)
        return 0;
    bool holds_mounts =
        index + 1 < plan->list.count && path_beneath(mount[1].target, mount->target);
    struct stat status;
    SCOPED_FD int fd = make_detached(mount, holds_mounts, scratch);
    if (fd < 0 || fstat(fd, &status) < 0)
        return mount->expendable || mount_is_excused(mount) ? 0 : explain_failure(mount, error);
    *out =
        (DetachedMount){fd_take(&fd), S_ISDIR(status.st_mode), mount_covers(mount) && holds_mounts};
    return 0;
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

/* If the name is taken, a bind has brought the host's own link with it. */
static int make_link(Arena *arena, int root, const PlannedMount *link, Error *error)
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
 * The host's root needs no capability to write to /proc/sys, so make that read-only. Keep an
 * uncovered procfs beneath it, so that mount_too_revealing() passes in a nested sandbox.
 */
static int guard_proc(int proc, int root)
{
    SCOPED_FD int spare = mount_clone(proc, "", 0), top = mount_clone(proc, "", 0);
    if (spare < 0 || top < 0 || mount_attach(spare, proc, "sys") < 0 ||
        mount_attach(top, root, "proc") < 0)
        return -1;
    FOR_EACH (const char *name, STRINGS("sys", "sysrq-trigger")) {
        SCOPED_FD int cover = mount_clone(top, name, MOUNT_ATTR_RDONLY);
        if (cover < 0 ? errno != ENOENT : mount_attach(cover, top, name) < 0)
            return -1;
    }
    return 0;
}

static int attach(Arena *arena, int root, const PlannedMount *mount, const DetachedMount *prepared,
                  Error *error)
{
    if (mount->kind == MOUNT_LINK)
        return make_link(arena, root, mount, error);
    const char *path = mount->target + 1;
    if (mount->kind == MOUNT_FOLDER) {
        SCOPED_FD int folder = folder_make_beneath(root, path, error);
        return folder < 0 ? -1 : 0;
    }
    if (prepared->fd < 0)
        return 0;
    SCOPED_FD int point = folder_open_beneath(root, path, O_PATH, 0);
    if (point < 0 && errno != ENOENT)
        return error_errno(error, "open the mount point %s", mount->target);
    if (point < 0 && mount_covers(mount))
        return 0;
    if (point < 0 && (point = make_mount_point(arena, root, path, prepared->folder, error)) < 0)
        return error->code == EROFS
                   ? error_set(error, ENOENT, "the mount point %s does not exist", mount->target)
                   : error_wrap(error, "make the mount point %s", mount->target);
    if (mount_attach(prepared->fd, point, "") < 0)
        return error_errno(error, "mount on %s", mount->target);
    if (mount->kind == MOUNT_PROC && faccessat(prepared->fd, "sys/kernel/panic", W_OK, 0) == 0 &&
        guard_proc(prepared->fd, root) < 0)
        return error_errno(error, "make /proc/sys read-only");
    return 0;
}

static int copy_entry(Arena *arena, int folder, int copy, const char *name)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) < 0)
        return 0; /* It has just gone, or is a stale mount: the command could not use it either. */
    if (S_ISLNK(status.st_mode)) {
        const char *target = file_read_link(arena, folder, name);
        return target ? symlinkat(target, copy, name) : -1;
    }
    SCOPED_FD int entry = mount_clone(folder, name, 0);
    if (entry < 0)
        return errno == ENOENT ? 0 : -1;
    int made =
        S_ISDIR(status.st_mode) ? mkdirat(copy, name, 0755) : mknodat(copy, name, S_IFREG, 0);
    return made < 0 ? -1 : mount_attach(entry, copy, name);
}

/*
 * A mount can cover a name, but can neither add one to a read-only folder nor take one away. For
 * that the whole folder is covered with a tmpfs, in which each entry that is not in `left_out` is
 * bound again. Returns the tmpfs, which is writable.
 */
static int mount_copy_folder(Arena *arena, int folder, const Table *left_out, Error *error)
{
    Strings names;
    if (folder_list(arena, folder, ".", &names, error) < 0)
        return -1;
    /* Lookups from `folder` still find its own entries once it is covered. */
    SCOPED_FD int copy = mount_new("tmpfs", "mode=755", MOUNT_NOTHING_SPECIAL);
    if (copy < 0 || mount_attach(copy, folder, "") < 0)
        return error_errno(error, "mount a tmpfs");
    FOR_EACH (const char *name, names)
        if (!table_find(left_out, name) && copy_entry(arena, folder, copy, name) < 0)
            return error_errno(error, "bind %s", name);
    return fd_take(&copy);
}

/* A new root is stacked on the old one, until pivot_root swaps them. */
static int open_root(Arena *arena, const MountPlan *plan, Error *error)
{
    if (plan->host == CONFINEMENT__HOST__ABSENT) {
        SCOPED_FD int root = plan->root ? mount_clone(AT_FDCWD, plan->root, 0)
                                        : mount_new("tmpfs", "mode=755", MOUNT_NOTHING_SPECIAL);
        if (root < 0 || mount_attach(root, AT_FDCWD, "/") < 0)
            return error_errno(error, "mount a new root");
        return fd_take(&root);
    }
    SCOPED_FD int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0 || (plan->host == CONFINEMENT__HOST__READ_ONLY &&
                     mount_restrict(root, AT_RECURSIVE, MOUNT_ATTR_RDONLY) < 0))
        return error_errno(error, "make the host read-only");
    if (!plan->extends_root)
        return fd_take(&root);
    int copy = mount_copy_folder(arena, root, &(Table){0}, error);
    return copy < 0 ? error_wrap(error, "mount a new root") : copy;
}

/* Covers each folder that holds absent paths with a copy that lacks them. `*root` may be one. */
static int remove_absent(Arena *arena, const Strings *absent, int *root, Error *error)
{
    Table folders = {0}; /* each with a Table of names */
    FOR_EACH (const char *path, *absent)
        table_add(arena, table_obtain(arena, &folders, path_parent(arena, path), sizeof(Table)),
                  path_name(path));
    FOR_EACH_ENTRY (entry, &folders) {
        const char *path = entry->key;
        SCOPED_FD int folder = folder_open_beneath(*root, path + 1, O_PATH | O_DIRECTORY, 0);
        if (folder < 0 && (errno == ENOENT || errno == ENOTDIR))
            continue;
        if (folder < 0)
            return error_errno(error, "open %s", path);
        SCOPED_FD int copy = mount_copy_folder(arena, folder, entry->value, error);
        if (copy < 0)
            return error_wrap(error, "take files out of %s", path);
        if (mount_restrict(copy, 0, MOUNT_ATTR_RDONLY) < 0)
            return error_errno(error, "make %s read-only", path);
        if (string_equal(path, "/"))
            fd_replace(root, fd_take(&copy));
    }
    return 0;
}

static bool has_new_root(const MountPlan *plan)
{
    FOR_EACH (const char *path, plan->absent)
        if (!strchr(path + 1, '/'))
            return true;
    return plan->host == CONFINEMENT__HOST__ABSENT || plan->extends_root;
}

/*
 * Sources are cloned before anything covers them. An empty new root covers none until it is
 * entered, so there each mount can be prepared in its turn: it may have one for every input.
 */
static int make_all(Arena *arena, const MountPlan *plan, Error *error)
{
    bool in_turn = plan->host == CONFINEMENT__HOST__ABSENT;
    OverlayScratch scratch = {0};
    if (plan->scratch && overlay_scratch_make(arena, plan->scratch, &scratch, error) < 0)
        return -1;
    DetachedMount *prepared = ARENA_ARRAY(arena, DetachedMount, plan->list.count);
    for (size_t i = 0; !in_turn && i < plan->list.count; i++)
        if (prepare(plan, i, &scratch, &prepared[i], error) < 0)
            return -1;

    SCOPED_FD int root = open_root(arena, plan, error);
    if (root < 0)
        return -1;
    for (size_t i = 0; i < plan->list.count; i++) {
        if ((in_turn && prepare(plan, i, &scratch, &prepared[i], error) < 0) ||
            attach(arena, root, &plan->list.items[i], &prepared[i], error) < 0)
            return -1;
        if (!prepared[i].read_only_later)
            fd_close(&prepared[i].fd);
    }
    for (size_t i = 0; i < plan->list.count; i++) {
        if (prepared[i].read_only_later && mount_restrict(prepared[i].fd, 0, MOUNT_ATTR_RDONLY) < 0)
            return error_errno(error, "make %s read-only", plan->list.items[i].target);
        fd_close(&prepared[i].fd);
    }
    if (remove_absent(arena, &plan->absent, &root, error) < 0)
        return -1;
    if (has_new_root(plan) &&
        (mount_pivot_to(root) < 0 || mount_restrict(root, 0, MOUNT_ATTR_RDONLY) < 0))
        return error_errno(error, "enter the new root");
    return fd_take(&root);
}

/* A mount holds a descriptor until it is attached, and each folder of inputs in /tmp is one. */
int mounts_make(Arena *arena, const MountPlan *plan, Error *error)
{
    struct rlimit limit;
    bool raised = plan->list.count > FEW_MOUNTS && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
                  setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0;
    SCOPED_FD int root = make_all(arena, plan, error);
    if (root >= 0 && raised && setrlimit(RLIMIT_NOFILE, &limit) < 0)
        return error_errno(error, "restore the limit on open files");
    return fd_take(&root);
}
