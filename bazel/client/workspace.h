/* Finding a workspace and its packages on disk, as Bazel would. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* The nearest folder at or above the absolute `folder` that is a workspace's root, or NULL. */
const char *workspace_find(Arena *arena, const char *folder);

/* The same, from the working directory. */
const char *workspace_find_here(Arena *arena);

/*
 * As workspace_find, where a file named `marker` also makes a root. This search does not go up into
 * a folder such as /tmp, where anybody could have left that file.
 */
const char *workspace_find_marked(Arena *arena, const char *folder, const char *marker);

/* The name of the BUILD file that Bazel would read in `folder`, or NULL if it is no package. */
const char *workspace_build_file(Arena *arena, const char *folder);
