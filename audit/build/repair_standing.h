/* What one round of an audit shows, kept so that the next round can be compared with it. */
#pragma once

#include "audit/build/audit.h"
#include "audit/build/repair_index.h"
#include "bazel/client/query_events.h"

/* An error or a warning that declaring a file would mend. */
typedef struct {
    const char *label;
    const char *action; /* its action_key */
    const char *path;
    const char *wanted; /* as in Finding */
    bool guess;
    bool is_unlisted;   /* a header or a module that no rule lists, which the best fix does */
    bool needs_target;  /* the best fix is to depend on a rule */
    bool keeps_outputs; /* the action already read the file, so no output may change */
    bool needs_success; /* the action failed, and only its success shows that this was the cause */
    Strings candidates;
} Problem;

typedef struct {
    const char *label;
    bool succeeded;
    bool has_gaps;
    bool has_changed_input; /* which may explain a change to its own outputs */
    const char *command;    /* only for an action with a problem that keeps its outputs */
    bool was_blocked;       /* it failed in an earlier round, and did not run in this one */
    const char *run;        /* the Record's id */
    Strings paths;          /* of its errors and warnings */
    Strings wanted;         /* names */
} ActionState;

typedef struct {
    Arena arena;
    Table actions;     /* from an action_key to its ActionState */
    Problem *problems; /* sorted, so that a repair is repeatable */
    size_t problem_count;
    /* These tell what succeeds. A Record does not: it stays if a failure blocks its action. */
    BuildEvents events;
    BuiltActions built;
    Table changes; /* from each output that differs from the round before to its BuiltOutput */
    const char *exec_root;
} Standing;

/*
 * Diagnoses the audit's folder and reads the round's events. `before` is the round to compare the
 * outputs with, and is zeroed for the first. standing_release must follow.
 */
int standing_take(const Arena *model, const Audit *audit, const char *events_path,
                  const Standing *before, Standing *out, Error *error);
void standing_release(Standing *standing);

/* Sets was_blocked. `failed_runs` has the ids of all earlier rounds, also of those undone. */
void standing_note_blocked(Standing *standing, Arena *arena, Table *failed_runs);

bool standing_has_succeeded(const Standing *standing, const char *action);
