#include "bazel/client/workspace.h"

#include <sys/stat.h>

#include "base/path.h"
#include "base/string_list.h"

/* Bazel follows a link to such a file, and passes over a folder of that name. */
static const char *first_file(Arena *arena, const char *folder, const char *const *names,
                              size_t count)
{
    struct stat status;
    FOR_EACH_IN (const char *name, names, count)
        if (stat(path_join(arena, folder, name), &status) == 0 && !S_ISDIR(status.st_mode))
            return name;
    return NULL;
}

static bool is_open_to_all(const char *folder)
{
    struct stat status;
    return stat(folder, &status) < 0 || ((status.st_mode & S_ISVTX) && (status.st_mode & S_IWOTH));
}

const char *workspace_find_marked(Arena *arena, const char *folder, const char *marker)
{
    static const char *const markers[] = {"MODULE.bazel", "REPO.bazel", "WORKSPACE.bazel",
                                          "WORKSPACE"};
    for (;;) {
        if (first_file(arena, folder, markers, COUNT_OF(markers)) ||
            (marker && first_file(arena, folder, &marker, 1)))
            return folder;
        if (string_equal(folder, "/"))
            return NULL;
        folder = path_parent(arena, folder);
        if (marker && is_open_to_all(folder))
            return NULL;
    }
}

const char *workspace_find_here(Arena *arena)
{
    Error ignored; /* a working directory that is gone is in no workspace */
    const char *here = path_absolute(arena, ".", &ignored);
    return here ? workspace_find_marked(arena, here, NULL) : NULL;
}

const char *workspace_build_file(Arena *arena, const char *folder)
{
    static const char *const names[] = {"BUILD.bazel", "BUILD"};
    return first_file(arena, folder, names, COUNT_OF(names));
}
