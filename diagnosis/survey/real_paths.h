/* Resolves many paths with one readlink for each folder, and remembers all that they passed. */
#pragma once

#include "base/table.h"

/* Set `arena`, and leave the rest zeroed. */
typedef struct {
    Arena *arena;
    Table steps; /* from each file, folder and link that was passed to where it leads */
} RealPaths;

/* As path_resolve. */
const char *real_path(RealPaths *paths, const char *path);

/* The same for one name in a folder that is real already. */
const char *real_path_step(RealPaths *paths, const char *folder, const char *name);

/* Whether a path went through this file, folder or link. Its own folder must be real. */
static inline bool real_paths_passed(const RealPaths *paths, const char *path)
{
    return table_find(&paths->steps, path);
}
