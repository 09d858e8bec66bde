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
    bool is_unlisted;  /* a header or a module that no rule lists, which the best fix does */
    bool needs_target; /* the best fix is to depend on a rule */
    bool
        keeps_outputs; /* the action succeeded with the file, so declaring it must change nothing */
    bool needs_success; /* the action failed, and only its success shows that this was the cause */
    Strings candidates;
} Problem;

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

bool standing_has_succeeded(const Standing *standing, const char *action);

/* Whether the problem, which is one of `before`, is shown to be gone. */
bool standing_has_mended(const Standing *now, const Standing *before, const Problem *problem);

/* Whether a failed action did not run at all, so that the round says nothing about it. */
bool standing_was_blocked(const Standing *standing, const char *action);

/* Whether some input of the action is among the round's changes, which may explain its own. */
bool standing_has_changed_input(const Standing *now, const char *action);

/* Whether the problem's file has become an argument of its action, as $(SRCS) makes it one. */
bool standing_passes_file(const Standing *now, const Standing *before, const Problem *problem);
