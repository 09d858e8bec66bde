/* Where Bazel keeps things, found without asking it, and the forests that its own sandbox makes. */
#pragma once

#include "forest/scan.h"

/* The execroot of the workspace that holds the working directory, or NULL if none is found. */
const char *bazel_find_exec_root(Arena *arena);

/* Sets the three folders of an Action from its execroot. */
void bazel_locate_action(Arena *arena, const char *exec_root, Action *action);

/* Where the strategy and the drop-in keep Records, unless told otherwise. */
const char *bazel_records_folder(Arena *arena, const Action *action);

/* The folder SANDBOX of a forest that is called SANDBOX/execroot/NAME, or NULL. */
const char *bazel_sandbox_of(Arena *arena, const char *forest);

/*
 * Gives an Action the inputs that stand in such a forest, and its three folders. `exec_root` may be
 * NULL, if the forest's place or its links tell it. `folders` gets the empty folders.
 */
int bazel_adopt_forest(Arena *arena, const char *forest, const char *exec_root, Action *action,
                       Inputs *folders, Error *error);
