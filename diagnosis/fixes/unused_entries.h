/* From a target's unused inputs to the entries of `deps` and `data` that its author wrote. */
#pragma once

#include "diagnosis/fixes/fixes.h"

/* The exec paths of the inputs of all of a target's actions. */
typedef struct {
    const char *label;
    Strings used;
    Strings unused;
} InputUsage;

/*
 * Each entry, as "deps //a:b" or "data x.txt", that supplies some inputs, none of which was used.
 * A library has none, since what it lists may be meant for its dependents. `rules` may be NULL.
 */
Strings fixes_unused_entries(Arena *arena, const FactIndex *facts, const Rules *rules,
                             const InputUsage *usage);
