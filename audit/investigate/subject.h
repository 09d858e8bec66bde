/* The one action that `explain`, `shell` or `replay` is about, from whatever evidence is named. */
#pragma once

#include "audit/investigate/selection.h"
#include "base/string_list.h"

/* What the flags name. The operands are sorted in among them. */
typedef struct {
    const char *record, *records;
    const char *forest; /* the execroot of a kept sandbox */
    const char *execution_log;
    const char *exec_root;
    Selection selection;
} SubjectNames;

typedef struct {
    /* Where Spinney did not run the action, this is made up from what Bazel left: it has no id. */
    Record *record;
    const char *origin; /* the file or folder that it came from */
    LoggedSpawn *spawn; /* or NULL */
    const char *forest; /* the execroot of the kept sandbox that was named, or NULL */
} Subject;

/* NULL on failure: ERROR_MISUSED if no action is named, or one is named in two ways. */
Subject *subject_find(Arena *arena, Strings operands, SubjectNames *named, Error *error);

static inline bool subject_is_recorded(const Subject *subject)
{
    return *subject->record->id;
}

/* For each input that is known to differ from then: "PATH has changed", "PATH is gone". */
Strings subject_changed_inputs(Arena *arena, const Subject *subject);
