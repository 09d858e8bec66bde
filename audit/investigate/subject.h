/* The one action that `explain`, `shell` or `replay` is about, from whatever evidence is named. */
#pragma once

#include "audit/investigate/selection.h"
#include "base/string_list.h"

typedef struct {
    const char *records; /* each command has its own flag for this */
    const char *execution_log;
    const char *exec_root;
    Selection selection;
} SubjectOptions;

typedef struct {
    /* Where Spinney did not run the action, this is made up from what Bazel left: it has no id. */
    Record *record;
    const char *origin; /* the file or folder that it came from */
    LoggedSpawn *spawn; /* or NULL */
    const char *forest; /* the execroot of the kept sandbox that was named, or NULL */
} Subject;

enum {
    SUBJECT_MISNAMED = -2
};

/*
 * Tells the operands apart by what they are. It fails with SUBJECT_MISNAMED if they name no action,
 * or name one in two ways. If several actions fit, `candidates` gets a line for each.
 */
int subject_find(Arena *arena, const Strings *operands, const SubjectOptions *options, Subject *out,
                 Text *candidates, Error *error);

static inline bool subject_is_recorded(const Subject *subject)
{
    return *subject->record->id;
}

/* For each input that is known to differ from then: "PATH has changed", "PATH is gone". */
Strings subject_changed_inputs(Arena *arena, const Subject *subject);
