/*
 * An audit: a Bazel build in an output base of its own, in which every action runs and is traced.
 *
 *     audit_open
 *     audit_build      any number of rounds, on one Bazel server
 *     audit_close
 *     audit_report
 *
 * The first round runs every action, unless the audit is incremental. A later round runs what Bazel
 * finds out of date, and keeps the other Records, so each report speaks for the whole build.
 */
#pragma once

#include "audit/build/reporting.h"
#include "audit/build/watchdog.h"
#include "bazel/client/command.h"

/* A string may be NULL, for the default. */
typedef struct {
    const Frontend *frontend;
    const char *out; /* the folder for the Records */
    const char *output_base;
    const char *profile;
    const char *tracer;
    const char *backend;
    bool cached;      /* use the build's disk and remote caches */
    bool remote;      /* and its remote executor; it needs `cached` */
    bool discover;    /* rerun every action with its twins visible, and not only the failed ones */
    bool incremental; /* continue the last audit, if its Records are still there */
    int bazel_output; /* the descriptor that gets Bazel's standard output */
    ReportOptions report;
} AuditOptions;

/* A zeroed one runs the user's command as it is. */
typedef struct {
    Strings options;    /* for Bazel, after all others: "--keep_going" */
    bool quiet;         /* discard Bazel's messages */
    bool only_analyses; /* build nothing, and leave the folder of Records alone */
    bool verify;        /* afterwards, rerun every action under other conditions */
} AuditRound;

typedef struct {
    Arena *arena;
    AuditOptions options;
    const char *folder; /* for the Records; absolute, as are the next two */
    const char *output_base;
    const char *execution_log;
    const Rules *rules;   /* the policy's, as they were when the audit was opened */
    const char *settings; /* what changes a Record without making Bazel rerun its action */
    Watchdog watchdog;
    bool has_built;
    bool interrupted; /* a signal has stopped a round, so no other should be started */

    /* These follow from Bazel's release and the build's options; see plan.h. */
    bool drop_in;         /* Spinney stands in for linux-sandbox */
    BazelCommand command; /* the build */
    BazelClient bazel;    /* for queries to the audit's server */
    Strings shutdown;     /* the command line that stops that server */
    Origin *origin;
    const char *user_path; /* the caller's PATH, if actions may inherit it; or NULL */
    size_t jobs;
} Audit;

/*
 * Checks the options, finds the workspace from the working directory, and locks the output base
 * until this process ends. Should it end without audit_close, Bazel is stopped. Edits that an
 * earlier --fix left on trial are undone. The Audit lives in `arena`. NULL on failure.
 */
Audit *audit_open(Arena *arena, const AuditOptions *options, const BazelCommand *command,
                  Error *error);

/*
 * Builds, and completes the folder of Records. The server stays up. Returns Bazel's exit code, or
 * -1 if Spinney failed. SIGINT, SIGTERM and SIGHUP stop Bazel or the experiments in good order, and
 * set `interrupted` instead of ending this process.
 */
int audit_build(Audit *audit, const AuditRound *round, Error *error);

/* Stops the server. */
void audit_close(Audit *audit);

/* The report on all rounds so far, which also rewrites the baseline if the options ask for that. */
const Report *audit_report(const Audit *audit, Error *error);
