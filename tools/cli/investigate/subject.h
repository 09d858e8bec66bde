/* The one action that `explain`, `shell` or `replay` is about, from whatever evidence is named. */
#pragma once

#include "tools/cli/command.h"
#include "tools/cli/investigate/selection.h"

typedef struct {
    const char *records; /* each command has its own flag for this */
    const char *execution_log;
    const char *exec_root;
    Selection selection;
} SubjectOptions;

/* Offsets are within a SubjectOptions. */
extern const Flag subject_flags[];

#define SUBJECT_SYNOPSIS "RECORD|LABEL|SANDBOX|LOG..."
#define SUBJECT_HELP                                                                               \
    "The action is named by a Record; by a label, among the Records of this\n"                     \
    "workspace's last builds or of a folder; by a sandbox folder kept by --keep or\n"              \
    "Bazel's --sandbox_debug; or by a label, mnemonic or output in an execution log."

typedef struct {
    /* Where Spinney did not run the action, this is made up from what Bazel left: it has no id. */
    Record *record;
    const char *origin; /* the file or folder that it came from */
    LoggedSpawn *spawn; /* or NULL */
    const char *forest; /* the execroot of the kept sandbox that was named, or NULL */
} Subject;

/* Tells the operands apart by what they are. */
int subject_find(const Invocation *invocation, const SubjectOptions *options, Subject *out,
                 Error *error);

static inline bool subject_is_recorded(const Subject *subject)
{
    return *subject->record->id;
}

/* For each input that is known to differ from then: "PATH has changed", "PATH is gone". */
Strings subject_changed_inputs(Arena *arena, const Subject *subject);
