/* What is kept of each Record once it has been diagnosed: memory follows the findings. */
#pragma once

#include "diagnosis/fixes/fixes.h"
#include "diagnosis/report/coverage.h"
#include "diagnosis/rules/use.h"

/* The result does not depend on the order of the calls. */
typedef struct {
    Arena *arena;
    Report *report;
    CoverageBuilder coverage;
    Table findings;        /* by identity */
    Table note_targets;    /* from a note's cause to the number of targets that have it */
    Table package_users;   /* from the cause of a host-library finding to a Table of labels */
    Table strings;         /* so that a phrase in 100,000 findings is held once */
    Table mnemonics;       /* to StagingCost */
    Table run_micros;      /* from a label to how long its actions ran */
    Table read_actions;    /* by their two keys, so that each counts once in `unread` */
    Table unread;          /* from a mnemonic to the sums of its inputs that nothing read */
    Table shared_parts;    /* the names that Records refer to */
    FactIndexes facts;     /* borrowed from the caller, so that the fixes together make no cycle */
    const char *workspace; /* where the Records say that it was */
} ReportBuilder;

ReportBuilder report_begin(Arena *arena);

/*
 * Adding a Record again changes nothing. Its findings are copied, unless they are most of what is
 * in `holder`, the arena that has both: the builder then takes that arena over. It may be NULL.
 */
void report_add_record(ReportBuilder *builder, const Record *record, const Diagnosis *diagnosis,
                       Arena *holder);

/* Once for each target, after all of its Records: the causes of its notes. */
void report_add_notes(ReportBuilder *builder, const Table *causes);

/* Likewise, its unused inputs, and the entries of its `deps` and `data` that only supply those. */
void report_add_unused(ReportBuilder *builder, const InputUsage *usage, const Strings *entries);

/* Puts the findings, in no order yet, and the costs into the Report. */
void report_close(ReportBuilder *builder);

/* unread.c: what declared inputs that nothing reads cost a build, and where they come from. */

/* For a successful action with `declared` inputs that a user listed, of which it left `unread`. */
void unread_add_action(ReportBuilder *builder, const Record *record, size_t declared,
                       size_t unread);

/* The longer comes first. Only whole seconds count, so that noise does not reorder a report. */
static inline int unread_compare_times(uint64_t a_micros, uint64_t b_micros)
{
    return COMPARE(b_micros / 1000000, a_micros / 1000000);
}

/* Fills in the report's `key_on_reads`, and its `unused_entries` from its `unused_inputs`. */
void unread_close(const ReportBuilder *builder);
