/* Finding a workspace and its packages on disk, as Bazel would. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* The nearest folder at or above the working directory that is a workspace's root, or NULL. */
const char *workspace_find_here(Arena *arena);

/*
 * The same from the absolute `folder`. With a `marker`, a file of that name also makes a root, and
 * the search does not go up into a folder such as /tmp, where anybody could have left that file.
 */
const char *workspace_find_marked(Arena *arena, const char *folder, const char *marker);

/* The name of the BUILD file that Bazel would read in `folder`, or NULL if it is no package. */
const char *workspace_build_file(Arena *arena, const char *folder);
