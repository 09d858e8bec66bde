/* Lists of Inputs: putting them in order, searching them, and making them from a folder. */
#pragma once

#include "base/list.h"
#include "proto/action.h"

typedef LIST(Input *) Inputs;

/*
 * Into path_compare's order, in which a folder's contents stand together. It is stable. An action
 * can have a million inputs, so this is much quicker than qsort.
 */
void inputs_sort(Arena *arena, Inputs *inputs);

/* A shallow copy. The given Action keeps its order. */
Action *action_with_sorted_inputs(Arena *arena, const Action *action);

/* In sorted inputs: the one at `path`, or NULL. The second also takes the first beneath it. */
Input *inputs_at(const Inputs *inputs, const char *path);
Input *inputs_at_or_beneath(const Inputs *inputs, const char *path);

/*
 * Appends the files, links and empty folders in the source of a directory input. Each takes its
 * source from the directory's. A link is one member, whatever it leads to.
 */
int scan_directory_input(Arena *arena, const char *exec_root, const Input *directory, Inputs *out,
                         Error *error);

/*
 * Appends every leaf of a forest that somebody else made, in path_compare's order. A link with an
 * absolute target has that as its source, any other link is a `symlink_target`, a real file is its
 * own source, by its absolute path, and an empty folder is a `directory`.
 */
int scan_forest(Arena *arena, const char *folder, Inputs *out, Error *error);

/*
 * For a forest that Bazel's own sandbox made, at SANDBOX/execroot/NAME: gives an Action the inputs
 * that stand in it, and its three folders. `exec_root` may be NULL, if the forest's place or its
 * links tell it. `folders` gets the empty folders.
 */
int forest_adopt(Arena *arena, const char *forest, const char *exec_root, Action *action,
                 Inputs *folders, Error *error);
