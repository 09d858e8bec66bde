/* Inputs in path_compare's order, in which a folder's contents stand together. */
#pragma once

#include "forest/scan.h"

/* Stable. An action can have a million inputs, so this is much quicker than qsort. */
void inputs_sort(Arena *arena, Inputs *inputs);

/* A shallow copy. The given Action keeps its order. */
Action *action_with_sorted_inputs(Arena *arena, const Action *action);

/* In sorted inputs: the one at `path`, or else the first beneath it, or else NULL. */
Input *inputs_at_or_beneath(const Inputs *inputs, const char *path);
