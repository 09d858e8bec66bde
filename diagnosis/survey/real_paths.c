#include <fcntl.h>

#include "base/file.h"
#include "diagnosis/survey/surveyor.h"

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
    if (!strchr(path, '/'))
        return step(paths, folder, path, links);
    folder = *path == '/' ? "/" : folder;
    FOR_EACH (const char *name, strings_split(paths->arena, path, '/'))
        folder = step(paths, folder, name, links);
    return folder;
}

const char *real_path(RealPaths *paths, const char *folder, const char *path)
{
    return walk(paths, folder, path, 0);
}
