/* Inputs that nothing used. They are advice: a probe or a listing counts as use. */
#pragma once

#include "base/string_list.h"
#include "base/table.h"
#include "proto/record.pb-c.h"

/* The exec paths, in order. None for an action that failed or whose trace has gaps. */
Strings unused_of_action(Arena *arena, const Record *record, const Rules *rules);

/* Over many actions. A zeroed one is empty; equal sets of inputs are held once. */
typedef struct {
    const Rules *rules; /* may be NULL */
    Table paths, sets, targets;
} UnusedIndex;

typedef struct {
    const char *label;
    size_t input_count, unused_count;
    Strings examples; /* the first few exec paths */
} UnusedOfTarget;

/* One action's inputs that its target's author listed. Both are 0 if it failed or has gaps. */
typedef struct {
    size_t listed, unused;
} UnusedCount;

/* Adds a surveyed Record. Nothing is borrowed from it. */
UnusedCount unused_note(Arena *arena, UnusedIndex *index, const Record *record);

/*
 * The targets with inputs that none of their actions used, those with the most first. A target with
 * an action that failed or has gaps is left out. Each gets at most `most_examples` paths.
 */
UnusedOfTarget *unused_of_targets(Arena *arena, const UnusedIndex *index, size_t most_examples,
                                  size_t *count);

/* All exec paths of one such target. `used` also has those that are never called unused. */
void unused_list_paths(Arena *arena, const UnusedIndex *index, const char *label, Strings *used,
                       Strings *unused);
