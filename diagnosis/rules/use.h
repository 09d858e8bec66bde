/* What an action did with each of its inputs. A probe or a listing counts as use. */
#pragma once

#include "diagnosis/fixes/fixes.h"
#include "diagnosis/layout.h"

typedef struct InputUse InputUse;

InputUse *use_of(const Layout *layout);

/* Whether something got past the input's link, to the file, by any route. */
bool use_followed(const InputUse *use, const Input *input);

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
