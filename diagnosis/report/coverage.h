/* Which actions the evidence speaks for: the Records, reconciled with Bazel's execution logs. */
#pragma once

#include "base/string_list.h"
#include "base/table.h"
#include "proto/record.pb-c.h"
#include "proto/report.pb-c.h"

/* As the log names whatever Spinney's strategy ran. */
#define STRATEGY_RUNNER "spinney"

typedef struct {
    Arena *arena;
    Coverage *coverage;
    Table actions;          /* by their two keys */
    Table kinds;            /* by target and mnemonic: how many of those actions are in doubt */
    Table unverified_kinds; /* those of which --verify did not rerun every action */
    Strings damaged;
    Table downgrades;
    Table unchanged_conditions;
    Table fetches;      /* the repositories */
    const Rules *rules; /* whose untraced_rule calls accept actions; or NULL */
} CoverageBuilder;

/* Whether Bazel said that the build, or one of its tests, failed. */
static inline bool coverage_build_failed(const Coverage *coverage)
{
    return coverage->build == COVERAGE__BUILD__FAILED ||
           coverage->build == COVERAGE__BUILD__TESTS_FAILED;
}

CoverageBuilder coverage_new(Arena *arena);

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
 */
bool coverage_vouches_for(const CoverageBuilder *builder, const char *label, const char *mnemonic);

/* Whether --verify also ran every such action again, without which no output is seen to vary. */
bool coverage_has_verified(const CoverageBuilder *builder, const char *label, const char *mnemonic);
