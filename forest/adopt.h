/* Forests that Bazel's own sandbox made, at SANDBOX/execroot/NAME. */
#pragma once

#include "forest/scan.h"

/*
 * Gives an Action the inputs that stand in such a forest, and its three folders. `exec_root` may be
 * NULL, if the forest's place or its links tell it. `folders` gets the empty folders.
 */
int forest_adopt(Arena *arena, const char *forest, const char *exec_root, Action *action,
                 Inputs *folders, Error *error);
