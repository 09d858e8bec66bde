/* From stored Records to a finished Report, under today's policy and the team's baseline. */
#pragma once

#include "audit/frontend.h"
#include "proto/policy.pb-c.h"
#include "proto/report.pb-c.h"

/* A zeroed one means no baseline, and the policy files that are found by themselves. */
typedef struct {
    const char *baseline;    /* the file's path */
    bool update_baseline;    /* add the new findings to it, and remove the mended ones */
    bool prune_baseline;     /* only remove the mended ones */
    const char *policy;      /* one more policy file */
    Strings toolchain_roots; /* folders whose files are no findings, besides the policy's */
    const char *fail_on;     /* "error" or "warning" */
    long max_untraced;       /* how many actions may have run where Spinney was not */
} ReportOptions;

/* Fails as reporting_run would for a bad baseline, so that a long build need not come first. */
int reporting_check(Arena *arena, const ReportOptions *options, Error *error);

/* Adds the options' toolchain roots to a policy's rules, and returns them as absolute paths. */
int reporting_add_toolchain_roots(Arena *arena, const ReportOptions *options, Rules *rules,
                                  Strings *out, Error *error);

/*
 * Diagnoses `paths`, which are Records or folders of them, and rewrites the baseline if the options
 * ask for that. The policy is looked for in `workspace`, or if that is NULL from the working
 * directory. NULL on failure; a damaged Record is no failure, but is named in the coverage.
 */
const Report *reporting_run(Arena *arena, const Frontend *frontend, const ReportOptions *options,
                            const char *workspace, const Strings *paths, Error *error);
