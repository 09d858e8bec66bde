/* Makes a folder of records self-contained, by writing its index before and after a build. */
#pragma once

#include "audit/experiment/experiment.h"
#include "audit/frontend.h"
#include "bazel/client/facts.h"
#include "proto/policy.pb-c.h"
#include "proto/report.pb-c.h"

/* A build whose records go into a folder. */
typedef struct {
    const Frontend *frontend;
    const Rules *rules;
    const char *folder;
    const char *output_base;   /* the audit's; NULL for a build that Spinney did not start */
    bool incremental;          /* what the folder holds is kept, unless the action runs again */
    const char *execution_log; /* in any format; it may be absent or cut if the build failed */
    BazelClient bazel;         /* its workspace is required; without a command, nothing is asked */
    int exit_code;             /* Bazel's */
    bool interrupted;          /* the user asked to stop, so nothing more is run */
    Origin *origin;
    const char *user_path; /* the caller's PATH, if actions may inherit it; or NULL */
    bool drop_in;          /* Spinney stood in for linux-sandbox */

    ExperimentChoice experiments; /* a failed build also gets those that explain failures */
    const char *tracer;
    size_t jobs;
} AuditedBuild;

/* Empties it unless `incremental`, and notes that a build has begun, in case that never ends. */
int audited_folder_open(Arena *arena, const AuditedBuild *build, Error *error);

/*
 * Runs the experiments, and stores the build's coverage, the host's inventory and Bazel's facts. If
 * a signal stops the experiments, it sets `interrupted`.
 */
int audited_folder_close(Arena *arena, AuditedBuild *build, Error *error);

/* The same, for records of a build that Spinney did not start, given its execution log. */
int audited_folder_adopt(Arena *arena, const char *folder, const char *log, Error *error);
