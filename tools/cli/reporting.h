/* What `audit` and `report` share: their flags, and the way from stored records to a status. */
#pragma once

#include "tools/cli/bazel_facts.h"
#include "tools/cli/command.h"

typedef struct {
    const char *json, *sarif, *junit, *html, *fixes, *hermetic_profile;
    const char *baseline;
    bool update_baseline, prune_baseline;
    const char *policy;
    const char *fail_on;
    long max_untraced;
} ReportingOptions;

/* Offsets are within a ReportingOptions. */
extern const Flag reporting_flags[];

/* A build whose records go into a folder. */
typedef struct {
    const char *folder;
    bool incremental;          /* what the folder holds is kept, unless the action runs again */
    const char *execution_log; /* in any format; it may be absent or cut if the build failed */
    BazelClient bazel;         /* its workspace is required; without a command, nothing is asked */
    int exit_code;             /* Bazel's */
} AuditedBuild;

/*
 * Before the build: refuses bad flags, a bad baseline or a bad policy, makes the folder, empties it
 * unless `incremental`, and notes in it that a build has begun, in case that never ends.
 */
int reporting_begin_build(Arena *arena, const ReportingOptions *options, const AuditedBuild *build,
                          Error *error);

/*
 * After the build, however it ended, while its server still runs: stores its coverage, the host's
 * inventory and Bazel's facts in the folder, which then needs nothing else.
 */
int reporting_end_build(Arena *arena, const ReportingOptions *options, const AuditedBuild *build,
                        Error *error);

/*
 * Reports on records and folders of them: writes the files that were asked for and prints the
 * summary. `workspace` is where the policy is looked for. Returns the exit status, or -1.
 */
int reporting_run(Arena *arena, const ReportingOptions *options, const char *workspace,
                  const Strings *paths, Error *error);
