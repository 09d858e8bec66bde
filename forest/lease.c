#include "forest/lease.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/folder.h"
#include "base/unique.h"

enum {
    ATTEMPTS = 16
};

static const LeaseNaming rubbish = {"spinney-rubbish-", 16};

static const char *new_name(Arena *arena, const LeaseNaming *naming)
{
    return arena_printf(arena, "%s%.*s", naming->prefix, naming->digits, unique_name(arena));
}

int lease_open_private(const char *path, Error *error)
{
    if (mkdir(path, 0700) < 0 && errno != EEXIST)
        return error_errno(error, "make the folder %s", path);
    struct stat status;
    SCOPED_FD int dir = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (dir < 0 || fstat(dir, &status) < 0)
        return error_errno(error, "open the folder %s", path);
    if (status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
        return error_set(error, EPERM, "somebody else owns %s, or can write to it", path);
    return fd_take(&dir);
}

/* Between opening and locking, another process may have reclaimed the folder. */
static int lock(int dir, const char *name, int how)
{
    struct stat held, named;
    SCOPED_FD int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || flock(fd, how | LOCK_NB) < 0 || fstat(fd, &held) < 0 ||
        fstatat(dir, name, &named, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    errno = ENOENT;
    return held.st_ino == named.st_ino ? fd_take(&fd) : -1;
}

int lease_take(int dir, const char *name)
{
    return lock(dir, name, LOCK_SH);
}

int lease_create(Arena *arena, int dir, const LeaseNaming *naming, const char **name, Error *error)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const char *fresh = new_name(arena, naming);
        if (mkdirat(dir, fresh, 0700) < 0) {
            if (errno == EEXIST)
                continue;
            break;
        }
        int lease = lease_take(dir, fresh);
        if (lease >= 0) {
            *name = fresh;
            return lease;
        }
        if (errno != ENOENT && errno != EWOULDBLOCK) {
            error_errno(error, "lock a new folder");
            unlinkat(dir, fresh, AT_REMOVEDIR); /* or else a sweep will */
            return -1;
        }
    }
    return error_errno(error, "make a folder");
}

/* The rename comes first, so that a removal which is cut short leaves nothing that looks whole. */
bool lease_reclaim(Arena *arena, int dir, const char *name)
{
    SCOPED_FD int held = lock(dir, name, LOCK_EX);
    if (held < 0)
        return false;
    const char *doomed = new_name(arena, &rubbish);
    Error ignored; /* what stays is tried again by the next sweep */
    return renameat(dir, name, dir, doomed) == 0 &&
           folder_remove(arena, dir, doomed, &ignored) == 0;
}

void lease_discard(Arena *arena, int dir, const char *name)
{
    renameat(dir, name, dir, new_name(arena, &rubbish)); /* it fails if the name is gone already */
}

static bool is_named(const char *name, const LeaseNaming *naming)
{
    const char *digits = string_after(name, naming->prefix);
    return digits && strspn(digits, "0123456789abcdef") == (size_t)naming->digits &&
           !digits[naming->digits];
}

void lease_sweep(Arena *arena, int dir, const LeaseNaming *naming)
{
    FOR_EACH (const char *name, folder_names(arena, dir, ""))
        if (is_named(name, naming) || is_named(name, &rubbish))
            lease_reclaim(arena, dir, name);
}
