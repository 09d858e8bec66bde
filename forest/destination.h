/*
 * Where outputs are delivered, and what may be replaced there.
 *
 * An output takes the place of whatever has its name. In bazel-out that is an earlier output. But
 * a spec's execroot may be the workspace itself, and then it may be a folder of sources. So outside
 * bazel-out a delivered folder is marked, and a folder that holds anything is replaced only if it
 * has the mark.
 */
#pragma once

#include "forest/plan.h"

/* Refuses, before anything runs, an output that would go through a link or replace sources. */
int destination_check(Arena *arena, const Plan *plan, const char *destination, Error *error);

/*
 * Opens the folder beneath which no link may be followed on the way to the exec path `*folder`,
 * and makes that relative to it. Fails with errno.
 */
int destination_open_tree(Arena *arena, const char *destination, const char **folder);

/* Marks what has just been delivered at an exec path, whose folder is `dir`, if it needs that. */
void destination_mark(int dir, const char *exec_path);
