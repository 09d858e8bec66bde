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
#include "bazel/client/command.h"
#include "proto/policy.pb-c.h"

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
    Strings options; /* for Bazel, after all others: "--keep_going" */
    bool quiet;      /* discard Bazel's messages */
    bool verify;     /* afterwards, rerun every action under other conditions */
} AuditRound;

typedef struct Audit Audit;

/*
 * Checks the options, finds the workspace from the working directory, and locks the output base
 * until this process ends. Should it end without audit_close, Bazel is stopped. The Audit lives in
 * `arena`. NULL on failure.
 */
Audit *audit_open(Arena *arena, const AuditOptions *options, const BazelCommand *command,
                  Error *error);

/*
 * Builds, and completes the folder of Records. The server stays up. Returns Bazel's exit code, or
 * -1 if Spinney failed. SIGINT, SIGTERM and SIGHUP stop Bazel or the experiments in good order, and
 * do not end this process: see audit_was_interrupted.
 */
int audit_build(Audit *audit, const AuditRound *round, Error *error);

/* Runs Bazel as audit_build would, but leaves the folder alone. It is for --nobuild. */
int audit_run_bazel(Audit *audit, const AuditRound *round, Error *error);

/* Whether a signal has stopped a round. No further round should then be started. */
bool audit_was_interrupted(const Audit *audit);

/* Stops the server. The functions below still work. */
void audit_close(Audit *audit);

/* The report on all rounds so far, which also rewrites the baseline if the options ask for that. */
const Report *audit_report(Arena *arena, const Audit *audit, Error *error);

/* For queries to the audit's server. */
const BazelClient *audit_bazel(const Audit *audit);

/* The policy's rules, as they were when the audit was opened. */
const Rules *audit_rules(const Audit *audit);

/* Both are absolute. */
const char *audit_folder(const Audit *audit);
const char *audit_output_base(const Audit *audit);
