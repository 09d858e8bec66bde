#include "base/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/string_list.h"

const char *path_join(Arena *arena, const char *folder, const char *name)
{
    if (*name == '/' || !*folder)
        return name;
    if (!*name)
        return folder;
    size_t length = strlen(folder), name_length = strlen(name);
    length -= folder[length - 1] == '/';
    char *path = arena_allocate(arena, length + name_length + 2, 1);
    char *slash = mempcpy(path, folder, length);
    *slash = '/';
    memcpy(slash + 1, name, name_length + 1);
    return path;
}

const char *path_normalize(Arena *arena, const char *path)
{
    char *normal = arena_string(arena, path);
    char *start = normal + (*path == '/'), *out = start;
    char *floor = start; /* what is before it is the root, or leading ".."s */
    for (const char *end; *path; path = *end ? end + 1 : end) {
        end = strchrnul(path, '/');
        size_t length = end - path;
        bool up = length == 2 && path[0] == '.' && path[1] == '.';
        if (length == 0 || (length == 1 && *path == '.') || (up && out == start && start > normal))
            continue;
        if (up && out > floor) {
            char *slash = memrchr(floor, '/', out - floor);
            out = slash ? slash : floor;
            continue;
        }
        if (out > start)
            *out++ = '/';
        out = mempcpy(out, path, length);
        if (up)
            floor = out;
    }
    *out = '\0';
    return normal;
}

const char *path_parent(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return "";
    return slash == path ? "/" : arena_bytes(arena, path, slash - path);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_beneath(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    if (length == 0 || strncmp(path, folder, length) != 0)
        return NULL;
    if (!path[length] || folder[length - 1] == '/')
        return path + length;
    return path[length] == '/' ? path + length + 1 : NULL;
}

size_t path_common_length(const char *a, const char *b)
{
    /* Paths share long prefixes, which go quicker a word at a time. */
    size_t same = 0, most = strnlen(b, strlen(a));
    while (same + 8 <= most && memcmp(a + same, b + same, 8) == 0)
        same += 8;
    while (same < most && a[same] == b[same])
        same++;
    return same;
}

int path_compare(const char *a, const char *b)
{
    size_t same = path_common_length(a, b);
    return path_rank(a[same]) - path_rank(b[same]);
}

const char *path_expand_home(Arena *arena, const char *path, const char *home)
{
    const char *in_home = string_after(path, "~/");
    return in_home && home ? path_join(arena, home, in_home) : path;
}

const char *path_absolute(Arena *arena, const char *path, Error *error)
{
    char here[PATH_MAX] = "";
    if (*path != '/' && !getcwd(here, sizeof(here)))
        return error_errno_null(error, "find the working directory");
    return path_normalize(arena, path_join(arena, here, path));
}

const char *path_resolve(Arena *arena, const char *path)
{
    char real[PATH_MAX];
    char *known = arena_string(arena, path);
    const char *rest = "";
    while (!realpath(*known ? known : "/", real)) {
        char *slash = strrchr(known, '/');
        if (!slash)
            return path_normalize(arena, path);
        *slash = '\0';
        rest = path + (slash - known);
    }
    return path_normalize(arena, path_join(arena, real, rest + strspn(rest, "/")));
}

/* Absolute paths mostly differ in their second byte already. */
static bool may_lie_beneath(const char *path, const char *folder)
{
    return path[0] && folder[0] && (!folder[1] || path[1] == folder[1]);
}

bool path_is_beneath_any(const char *path, Strings folders)
{
    FOR_EACH (const char *folder, folders)
        if (may_lie_beneath(path, folder) && path_beneath(path, folder))
            return true;
    return false;
}
