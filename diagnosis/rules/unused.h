/* Inputs that nothing used. They are advice: a probe or a listing counts as use. */
#pragma once

#include "base/table.h"
#include "diagnosis/fixes/unused_entries.h"
#include "proto/record.pb-c.h"

/* Of the inputs that the target's author listed. It is zero if the action failed or has gaps. */
typedef struct {
    size_t listed;
    Strings unused; /* their exec paths, in order */
} UnusedOfAction;

UnusedOfAction unused_of_action(Arena *arena, const Record *record, const Rules *rules);

/* The inputs of all actions of one target. A zeroed one is empty. */
typedef struct {
    const char *label;
    Table paths;  /* from an exec path to whether some action used it */
    bool unknown; /* an action failed or has gaps, and may need what the others do not */
} TargetInputs;

/* Adds a Record, and what unused_of_action said of it. Nothing is borrowed from either. */
void unused_note(Arena *arena, TargetInputs *target, const Record *record,
                 const UnusedOfAction *action);

/* What Bazel adds by itself counts as used. Both lists are empty if the use is unknown. */
InputUsage unused_of_target(Arena *arena, const TargetInputs *target);
