#include "audit/remote/worker/hiding.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"

/* The kernel's headers have it since Linux 5.17. */
#ifndef FUSE_SUPER_MAGIC
#define FUSE_SUPER_MAGIC 0x65735546
#endif

/* On these, the pages of a running program may not outlive its name. */
static bool is_served_by_others(int fd)
{
    struct statfs status;
    return fstatfs(fd, &status) < 0 || status.f_type == FUSE_SUPER_MAGIC ||
           status.f_type == NFS_SUPER_MAGIC;
}

Hiding hiding_begin(Arena *arena, const char *program)
{
    SCOPED_FD int fd = open(program, O_RDONLY | O_CLOEXEC);
    const char *folder = path_parent(arena, program);
    struct stat status;
    /* A folder that is a link leads into the worker's cache, which other actions share. */
    bool is_ours = lstat(folder, &status) == 0 && S_ISDIR(status.st_mode);
    if (fd < 0 || !is_ours || is_served_by_others(fd) || unlink(program) < 0)
        return (Hiding){program, -1};
    rmdir(folder); /* under path mapping it holds the action's own files too */
    return (Hiding){program, fd_take(&fd)};
}

void hiding_end(Arena *arena, Hiding *hiding)
{
    SCOPED_FD int fd = fd_take(&hiding->fd);
    if (fd < 0 || folder_make(arena, path_parent(arena, hiding->path), 0777, &(Error){0}) < 0)
        return;
    /* This works if the worker's cache still has a name for the file. */
    const char *self = arena_printf(arena, "/proc/self/fd/%d", fd);
    if (linkat(AT_FDCWD, self, AT_FDCWD, hiding->path, AT_SYMLINK_FOLLOW) == 0)
        return;
    SCOPED_FD int copy = open(hiding->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0555);
    if (copy >= 0 && fd_copy(fd, copy) < 0)
        unlink(hiding->path);
}
