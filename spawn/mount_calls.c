#include "spawn/mount_calls.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    UNMOUNT_LAZILY = 2 /* MNT_DETACH, which only <sys/mount.h> defines */
};

int mount_restrict(int mount, unsigned flags, uint64_t attributes)
{
    struct mount_attr change = {.attr_set = attributes};
    return syscall(SYS_mount_setattr, mount, "", AT_EMPTY_PATH | flags, &change, sizeof(change));
}

int mount_make_all_private(Error *error)
{
    struct mount_attr change = {.propagation = MS_PRIVATE};
    if (syscall(SYS_mount_setattr, AT_FDCWD, "/", AT_RECURSIVE, &change, sizeof(change)) < 0)
        return error_errno(error, "make the mounts private");
    return 0;
}

/* Recursive, because a user namespace may not uncover what the host has mounted over. */
int mount_clone(int dir, const char *path, uint64_t attributes)
{
    unsigned flags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH;
    SCOPED_FD int tree = syscall(SYS_open_tree, dir, path, flags);
    if (tree < 0 || (attributes && mount_restrict(tree, AT_RECURSIVE, attributes) < 0))
        return -1;
    return fd_take(&tree);
}

static int set_option(int context, const char *key, const char *value)
{
    return syscall(SYS_fsconfig, context, value ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG, key,
                   value, 0);
}

int mount_new(const char *type, const char *options, unsigned attributes)
{
    SCOPED_FD int context = syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
    if (context < 0 || set_option(context, "source", type) < 0)
        return -1;
    for (char *rest = strdupa(options), *value; (value = strsep(&rest, ",")) && *value;) {
        const char *key = strsep(&value, "=");
        if (set_option(context, key, value) < 0)
            return -1;
    }
    if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -1;
    return syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, attributes);
}

int mount_attach(int mount, int dir, const char *path)
{
    return syscall(SYS_move_mount, mount, "", dir, path,
                   MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

/* pivot_root(".", ".") stacks the old root on the new one, from where it can be unmounted. */
int mount_pivot_to(int root)
{
    if (fchdir(root) < 0 || syscall(SYS_pivot_root, ".", ".") < 0)
        return -1;
    return syscall(SYS_umount2, ".", UNMOUNT_LAZILY);
}
