#include "forest/exec_path.h"

#include <limits.h>

#include "base/path.h"
#include "base/string_list.h"

/* True of nearly every path, and quick to see. */
static bool is_plainly_fine(const char *path)
{
    const char *at = path;
    for (;; at++) {
        if (*at == '/' || *at == '.' || !*at)
            return false;
        at = strchrnul(at, '/');
        if (!*at)
            return at - path <= NAME_MAX;
    }
}

int exec_path_settle(Arena *arena, const char **path, Error *error)
{
    const char *given = *path;
    if (is_plainly_fine(given))
        return 0;
    if (strlen(given) >= PATH_MAX)
        return error_set(error, ENAMETOOLONG, "is longer than %d bytes", PATH_MAX - 1);
    if (*given == '/')
        return error_set(error, EINVAL, "\"%s\" is absolute, not relative to the execroot", given);

    bool normal = true;
    for (const char *name = given, *end;; name = end + 1) {
        end = strchrnul(name, '/');
        if (end - name == 2 && string_after(name, ".."))
            return error_set(error, EINVAL, "\"%s\" has \"..\" in it%s", given,
                             name == given ? " (Bazel's sibling repository layout is not supported)"
                                           : "");
        if (end - name > NAME_MAX)
            return error_set(error, ENAMETOOLONG, "has a name of over %d bytes in it", NAME_MAX);
        normal &= end > name && !(end - name == 1 && *name == '.');
        if (!*end)
            break;
    }
    const char *settled = normal ? given : path_normalize(arena, given);
    if (!*settled)
        return error_set(error, EINVAL, *given ? "names the execroot itself" : "is empty");
    *path = settled;
    return 0;
}
