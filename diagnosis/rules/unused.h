/* Inputs that nothing used. They are advice: a probe or a listing counts as use. */
#pragma once

#include "base/string_list.h"
#include "base/table.h"
#include "proto/record.pb-c.h"

/* The exec paths, in order. None for an action that failed or whose trace has gaps. */
Strings unused_of_action(Arena *arena, const Record *record);

/* Over many actions. A zeroed one is empty; equal sets of inputs are held once. */
typedef struct {
    Table paths, sets, targets;
} UnusedIndex;

typedef struct {
    const char *label;
    size_t input_count, unused_count;
    Strings examples; /* the first few exec paths */
} UnusedOfTarget;

/* Adds a surveyed Record. Nothing is borrowed from it. */
void unused_note(Arena *arena, UnusedIndex *index, const Record *record);

/*
 * The targets with inputs that none of their successful actions used, those with the most first.
 * Each gets at most `most_examples` paths.
 */
UnusedOfTarget *unused_of_targets(Arena *arena, const UnusedIndex *index, size_t most_examples,
                                  size_t *count);
