/* What `audit` and `report` share: their flags, and the way from stored records to a status. */
#pragma once

#include "audit/build/folder.h"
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

/* Before the build: refuses bad flags or a bad baseline, and opens the folder. */
int reporting_begin_build(Arena *arena, const ReportingOptions *options, const AuditedBuild *build,
                          Error *error);

/* After the build, however it ended, while its server still runs: closes the folder. */
int reporting_end_build(Arena *arena, const ReportingOptions *options, const AuditedBuild *build,
                        Error *error);

/*
 * Reports on records and folders of them: writes the files that were asked for and prints the
 * summary. `workspace` is where the policy is looked for, or NULL. Returns the status, or -1.
 */
int reporting_run(Arena *arena, const ReportingOptions *options, const char *workspace,
                  const Strings *paths, Error *error);
