/* Which actions the evidence speaks for: the Records, reconciled with Bazel's execution logs. */
#pragma once

#include "base/table.h"
#include "proto/record.pb-c.h"
#include "proto/report.pb-c.h"

/* As the log names whatever Spinney's strategy ran. */
#define STRATEGY_RUNNER "spinney"

typedef struct {
    Arena *arena;
    Coverage *coverage;
    Table actions; /* by their two keys */
    Table doubts;  /* by target and mnemonic: what some such action leaves open */
    Table damaged, downgrades, unchanged_conditions, fetched_repositories; /* sets */
    const Rules *rules; /* whose untraced_rule calls accept actions; or NULL */
} CoverageBuilder;

/* "the build failed" or "tests failed", if Bazel said so; or NULL. */
static inline const char *coverage_build_failure(const Coverage *coverage)
{
    if (coverage->build == COVERAGE__BUILD__TESTS_FAILED)
        return "tests failed";
    return coverage->build == COVERAGE__BUILD__FAILED ? "the build failed" : NULL;
}

/* Says whether it is the action's first Record. Of several runs of one action, the best counts. */
bool coverage_add_record(CoverageBuilder *builder, const Record *record,
                         const Diagnosis *diagnosis);
void coverage_add_index(CoverageBuilder *builder, const AuditIndex *index);
void coverage_add_damage(CoverageBuilder *builder, const char *message);

/* Completes the Coverage, once. Up to `max_untraced` actions may have run where Spinney was not. */
void coverage_close(CoverageBuilder *builder, size_t max_untraced);

/*
 * Whether a finding of this target and mnemonic would have been seen, had it still been there:
 * every such action was traced to a successful end, and no part of the build is unaccounted for.
 * For a finding that `needs_verifying`, --verify must also have run every such action again.
 */
bool coverage_vouches_for(const CoverageBuilder *builder, const char *label, const char *mnemonic,
                          bool needs_verifying);
