/* The overlays through which an experiment sees the host. */
#include "spawn/mount_calls.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"

/* Layers are named by descriptor, since an option holds 255 bytes and "," and ":" are special. */
#define BY_FD "/proc/self/fd/%d"

enum {
    MOST_BYTES_COPIED = 256 << 20 /* further files are shown read-only */
};

static int make_folder(int parent, const char *name)
{
    if (mkdirat(parent, name, 0700) < 0)
        return -1;
    return openat(parent, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int overlay_scratch_make(Arena *arena, const char *path, OverlayScratch *out, Error *error)
{
    /* An init that has to change its tracer is followed by another, in the same sandbox. */
    char *unique = arena_printf(arena, "%s/changes-XXXXXX", path);
    SCOPED_FD int disk = mkdtemp(unique) ? open(unique, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    SCOPED_FD int point = disk < 0 ? -1 : make_folder(disk, "memory");
    if (point < 0)
        return error_errno(error, "make a folder in %s", path);
    /* Before Linux 6.15 a layer must be attached. */
    SCOPED_FD int memory = mount_new("tmpfs", "mode=700", MOUNT_NOTHING_SPECIAL);
    int empty =
        memory < 0 || mount_attach(memory, point, "") < 0 ? -1 : make_folder(memory, "empty");
    if (empty < 0)
        return error_errno(error, "mount a tmpfs in %s", path);
    *out = (OverlayScratch){arena, fd_take(&disk), fd_take(&memory), empty, 0, 0};
    return 0;
}

/*
 * An overlay without an upper layer needs two lower ones. For "xino", see forest/shared/overlay.c.
 * With "userxattr", a folder that may be entered but not read could not be looked up.
 */
int mount_overlay(const OverlayScratch *scratch, const char *source)
{
    SCOPED_FD int lower = open(source, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (lower < 0)
        return -1;
    const char *options =
        arena_printf(scratch->arena, "xino=off,lowerdir=" BY_FD ":" BY_FD, lower, scratch->empty);
    return mount_new("overlay", options, MOUNT_ATTR_RDONLY);
}

static int overlay_above(OverlayScratch *scratch, int parent, int lower, mode_t mode)
{
    Arena *arena = scratch->arena;
    const char *name = arena_printf(arena, "upper%u", ++scratch->count);
    SCOPED_FD int upper = make_folder(parent, name);
    SCOPED_FD int work = make_folder(parent, arena_printf(arena, "work%u", scratch->count));
    /* The overlay's root has the mode of the upper layer's. */
    if (upper < 0 || work < 0 || fchmodat(parent, name, mode & ALLPERMS, 0) < 0)
        return -1;
    const char *options = arena_printf(
        arena, "userxattr,volatile,xino=off,lowerdir=" BY_FD ",upperdir=" BY_FD ",workdir=" BY_FD,
        lower, upper, work);
    return mount_new("overlay", options, 0);
}

static int bind_copy(OverlayScratch *scratch, const char *source, const struct stat *status)
{
    SCOPED_FD int from = open(source, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (from < 0 || scratch->copied + status->st_size > MOST_BYTES_COPIED)
        return mount_clone(AT_FDCWD, source, MOUNT_ATTR_RDONLY);
    scratch->copied += status->st_size;
    const char *name = arena_printf(scratch->arena, "file%u", ++scratch->count);
    SCOPED_FD int to = openat(scratch->disk, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (to < 0 || fd_copy(from, to) < 0 || fchmod(to, status->st_mode & ACCESSPERMS) < 0 ||
        futimens(to, (struct timespec[]){status->st_atim, status->st_mtim}) < 0)
        return -1;
    return mount_clone(scratch->disk, name, 0);
}

int mount_disposable(OverlayScratch *scratch, const char *source)
{
    struct stat status;
    SCOPED_FD int lower = open(source, O_PATH | O_CLOEXEC);
    if (lower < 0 || fstat(lower, &status) < 0)
        return -1;
    if (!S_ISDIR(status.st_mode))
        return bind_copy(scratch, source, &status);
    int overlay = overlay_above(scratch, scratch->disk, lower, status.st_mode);
    return overlay >= 0 ? overlay : overlay_above(scratch, scratch->memory, lower, status.st_mode);
}
