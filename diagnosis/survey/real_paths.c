#include "diagnosis/survey/real_paths.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/path.h"

enum {
    MOST_LINKS = 40
};

static const char *walk(RealPaths *paths, const char *folder, const char *path, int links);

static const char *step(RealPaths *paths, const char *folder, const char *name, int links)
{
    Arena *arena = paths->arena;
    if (!*name || string_equal(name, "."))
        return folder;
    if (string_equal(name, ".."))
        return path_parent(arena, folder);
    const char *path = path_join(arena, folder, name);
    TableEntry *entry = table_insert(arena, &paths->steps, path, NULL);
    if (entry->value)
        return entry->value;
    entry->value = (void *)path; /* which ends a loop of links */
    const char *target = links < MOST_LINKS ? file_read_link(arena, AT_FDCWD, path) : NULL;
    if (!target)
        return path;
    const char *real = walk(paths, folder, target, links + 1);
    table_find(&paths->steps, path)->value = (void *)real;
    return real;
}

static const char *walk(RealPaths *paths, const char *folder, const char *path, int links)
{
    Strings names = strings_split(paths->arena, path, '/');
    folder = *path == '/' ? "/" : folder;
    FOR_EACH (const char *name, names)
        folder = step(paths, folder, name, links);
    return folder;
}

const char *real_path(RealPaths *paths, const char *path)
{
    return walk(paths, "/", path, 0);
}

const char *real_path_step(RealPaths *paths, const char *folder, const char *name)
{
    return step(paths, folder, name, 0);
}
