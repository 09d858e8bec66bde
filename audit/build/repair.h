/*
 * `audit --fix`: edits the workspace's BUILD files, and keeps only what is shown to help.
 *
 * Each round takes the next candidate of every finding, applies them all, checks that the workspace
 * still analyses, and rebuilds. Edits that fail a check are dropped, and the rest are checked again
 * by themselves, so a state is kept only once it has been built. repair_journal.h undoes the rest.
 *
 *   repair_trials     what a round tries          repair_standing   what its build shows
 *   repair_verdict    which trials passed         repair_index      the digests of the outputs
 *   repair_buildozer  the text of the edits       repair_journal    putting that text in place
 */
#pragma once

#include "audit/build/audit.h"
#include "base/text.h"

typedef enum {
    REFUSAL_NO_CANDIDATE,
    REFUSAL_NOT_EDITABLE, /* by buildozer, or because the file is not the workspace's own */
    REFUSAL_ANALYSIS,
    REFUSAL_FINDING_STAYS,
    REFUSAL_BREAKS_ACTION,
    REFUSAL_CHANGES_OUTPUT, /* although the action had the file before */
    REFUSAL_STILL_FAILS,    /* a guess ended one complaint of the action, and no more */
    REFUSAL_BLOCKED,        /* the action did not run, since something that it needs fails */
} RepairRefusal;

/* A finding that needs a file, and is still there. */
typedef struct {
    const char *label;
    const char *path;
    size_t tried;          /* how many candidates */
    RepairRefusal refusal; /* of the first */
    const char *output;    /* for REFUSAL_CHANGES_OUTPUT: which */
} Unmended;

typedef struct {
    Strings edits;   /* that were kept, as lines of a buildozer command file */
    Strings files;   /* that they changed, relative to the workspace */
    Strings outputs; /* the exec paths of those whose contents they changed */
    Unmended *unmended;
    size_t unmended_count;
    bool interrupted;
} RepairResult;

typedef struct {
    const Frontend *frontend;
    bool verify; /* end with a round that verifies, as in AuditRound */
} RepairOptions;

/*
 * Takes the place of audit_build. Afterwards the audit's Records are those of the BUILD files as
 * they are left, or are marked as interrupted. SIGINT, SIGTERM and SIGHUP end it in good order.
 * Without buildozer it fails before it builds. `out` says what was kept, also after a failure.
 */
int repair_run(Arena *arena, Audit *audit, const RepairOptions *options, RepairResult *out,
               Error *error);

/* Undoes what a repair in this output base had on trial when the machine stopped. */
int repair_recover(Arena *arena, const Audit *audit, const Frontend *frontend, Error *error);

/* Appends what was changed and what could not be mended, for a terminal. */
void repair_describe(const RepairResult *result, Text *out);
