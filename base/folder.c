#include "base/folder.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/path.h"

int folder_make(Arena *arena, const char *path, mode_t mode, Error *error)
{
    if (!*path || mkdir(path, mode) == 0)
        return 0;
    if (errno == ENOENT && !string_equal(path, "/")) {
        if (folder_make(arena, path_parent(arena, path), mode, error) < 0)
            return -1;
        if (mkdir(path, mode) == 0)
            return 0;
    }
    int cause = errno == EEXIST ? ENOTDIR : errno;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return 0;
    errno = cause;
    return error_errno(error, "make the folder %s", path);
}

static int list_open(Arena *arena, int fd, Strings *names)
{
    char buffer[16 << 10] __attribute__((aligned(8)));
    for (;;) {
        ssize_t length = getdents64(fd, buffer, sizeof(buffer));
        if (length <= 0)
            return length;
        for (const char *at = buffer; at < buffer + length;) {
            const char *name = at + offsetof(struct dirent64, d_name);
            if (!string_equal(name, ".") && !string_equal(name, ".."))
                strings_add(arena, names, arena_string(arena, name));
            at += *(const unsigned short *)(at + offsetof(struct dirent64, d_reclen));
        }
    }
}

int folder_list(Arena *arena, int dir, const char *path, Strings *out, Error *error)
{
    Strings names = {0};
    SCOPED_FD int fd = openat(dir, *path ? path : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || list_open(arena, fd, &names) < 0)
        return error_errno(error, "list %s", path);
    strings_sort_unique(&names);
    *out = names;
    return 0;
}

Strings folder_names(Arena *arena, int dir, const char *path)
{
    Strings names = {0};
    folder_list(arena, dir, path, &names, &(Error){0});
    return names;
}

static int open_resolving(int dir, const char *path, int flags, mode_t mode, uint64_t resolve)
{
    struct open_how how = {
        .flags = flags | O_CLOEXEC,
        .mode = mode,
        .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | resolve,
    };
    return TEMP_FAILURE_RETRY(syscall(SYS_openat2, dir, *path ? path : ".", &how, sizeof(how)));
}

int folder_open_beneath(int dir, const char *path, int flags, mode_t mode)
{
    return open_resolving(dir, path, flags, mode, 0);
}

/* Tries the whole path first, since usually only the last component is missing. */
static int make_beneath(int dir, char *path)
{
    int folder = folder_open_beneath(dir, path, O_PATH | O_DIRECTORY, 0);
    if (folder >= 0 || errno != ENOENT)
        return folder;

    SCOPED_FD int made = -1;
    char *slash = strrchr(path, '/');
    if (slash) {
        *slash = '\0';
        dir = made = make_beneath(dir, path);
        path = slash + 1;
    }
    if (dir < 0 || (mkdirat(dir, path, 0755) < 0 && errno != EEXIST))
        return -1;
    return folder_open_beneath(dir, path, O_PATH | O_DIRECTORY, 0);
}

int folder_make_beneath(int dir, const char *path, Error *error)
{
    char copy[PATH_MAX];
    errno = ENAMETOOLONG;
    int folder = memccpy(copy, path, '\0', sizeof(copy)) ? make_beneath(dir, copy) : -1;
    return folder < 0 ? error_errno(error, "make the folder %s", path) : folder;
}

/* A folder that is being emptied. Only the innermost is open, so depth costs no descriptors. */
typedef struct {
    const char *name;
    Strings children;
    size_t next;
} EmptiedFolder;

/* Opens a folder so that it can be emptied, whatever mode it was left with. */
static int open_to_empty(int dir, const char *name)
{
    SCOPED_FD int place = open_resolving(dir, name, O_PATH | O_DIRECTORY, 0, RESOLVE_NO_XDEV);
    struct stat status;
    if (place < 0 || fstat(place, &status) < 0)
        return -1;
    if ((status.st_mode & S_IRWXU) != S_IRWXU && fchmodat(dir, name, S_IRWXU, 0) < 0)
        return -1;
    return openat(place, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* 0 if `name` is gone, 1 if it is a folder that must be emptied first, or -1. */
static int remove_entry(int dir, const char *name)
{
    if (unlinkat(dir, name, 0) == 0 || errno == ENOENT)
        return 0;
    if (errno != EISDIR)
        return -1;
    if (unlinkat(dir, name, AT_REMOVEDIR) == 0 || errno == ENOENT)
        return 0;
    return errno == ENOTEMPTY || errno == EEXIST ? 1 : -1;
}

int folder_remove_if_small(Arena *arena, int dir, const char *name, size_t most, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    SCOPED_FD int current = -1;
    EmptiedFolder *levels = NULL;
    size_t depth = 0, found = 0;
    ARENA_PUSH(&scratch, levels, depth, (EmptiedFolder){.children = {&name, 1}});

    while (depth > 1 || levels[0].next == 0) {
        EmptiedFolder *level = &levels[depth - 1];
        if (level->next == level->children.count) {
            depth--;
            fd_replace(&current, depth > 1 ? openat(current, "..", O_PATH | O_CLOEXEC) : -1);
            if (unlinkat(depth > 1 ? current : dir, level->name, AT_REMOVEDIR) < 0)
                return error_errno(error, "remove %s", level->name);
            continue;
        }
        int parent = depth > 1 ? current : dir;
        EmptiedFolder inner = {.name = level->children.items[level->next++]};
        int remains = remove_entry(parent, inner.name);
        if (remains == 0)
            continue;
        if (remains > 0)
            fd_replace(&current, open_to_empty(parent, inner.name));
        if (remains < 0 || current < 0 || list_open(&scratch, current, &inner.children) < 0)
            return error_errno(error, "remove %s", inner.name);
        found += inner.children.count;
        if (found > most)
            return 1;
        ARENA_PUSH(&scratch, levels, depth, inner);
    }
    return 0;
}

int folder_remove(Arena *arena, int dir, const char *name, Error *error)
{
    return folder_remove_if_small(arena, dir, name, SIZE_MAX, error);
}

int folder_remove_path(Arena *arena, const char *path, Error *error)
{
    const char *parent = path_parent(arena, path);
    SCOPED_FD int dir = open(*parent ? parent : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0)
        return errno == ENOENT ? 0 : error_errno(error, "remove %s", path);
    return folder_remove(arena, dir, path_name(path), error);
}
