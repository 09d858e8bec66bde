/*
 * The long list of inputs that Bazel's side last asked the keeper to remember. Later requests leave
 * out what they have in common with it, so the work on those inputs is done once for all of them.
 */
#pragma once

#include "base/error.h"
#include "forest/inputs.h"
#include "proto/strategy.pb-c.h"

/* It goes when its last user does. */
typedef struct {
    Arena arena; /* holds the request that brought it */
    const Action *action;
    const Action *sorted; /* NULL until it is needed */
    size_t users;
} Remembered;

/* Takes NULL too. */
void remembered_release(Remembered *remembered);

/*
 * As action_with_sorted_inputs, for a request whose inputs were restored from `remembered`. It
 * compares paths only for the inputs in which the two differ.
 */
Action *remembered_sort(Arena *arena, Remembered *remembered, const StrategyRequest *request);
