/* What one round of an audit shows, kept so that the next round can be compared with it. */
#pragma once

#include "audit/build/audit.h"
#include "base/table.h"
#include "bazel/client/query_events.h"

/* An error or a warning that declaring a file would mend. */
typedef struct {
    const char *label;
    const char *action; /* its key in Standing.actions */
    const char *path;
    const char *wanted; /* as in Finding */
    bool guess;
    bool is_unlisted;  /* a header or a module that no rule lists, which the best fix does */
    bool needs_target; /* the best fix is to depend on a rule */
    Strings candidates;
} Problem;

typedef struct {
    Arena arena;
    Table actions;     /* to their ActionState */
    Problem *problems; /* sorted, so that a repair is repeatable */
    size_t problem_count;
    /* These tell what succeeds. A Record does not: it stays if a failure blocks its action. */
    BuildEvents events;
} Standing;

/* Diagnoses the audit's folder and reads the round's events. standing_release must follow. */
int standing_take(const Arena *model, const Audit *audit, const char *events_path, Standing *out,
                  Error *error);
void standing_release(Standing *standing);

/* Whether the problem, which is one of `before`, is shown to be gone. */
bool standing_has_mended(const Standing *now, const Standing *before, const Problem *problem);

/* Whether the problem's action did not run at all, so that the round says nothing about it. */
bool standing_was_blocked(const Standing *now, const Standing *before, const Problem *problem);
