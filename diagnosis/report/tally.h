/* What is kept of each Record once it has been diagnosed: memory follows the findings. */
#pragma once

#include "base/table.h"
#include "diagnosis/report/ledger.h"
#include "diagnosis/unused.h"

enum {
    TALLY_UNUSED_EXAMPLES = 20
};

/* The result does not depend on the order of the calls. Nothing is borrowed from an argument. */
typedef struct {
    Arena *arena;
    Report *report;
    Ledger ledger;
    Table findings;        /* by identity */
    Table note_targets;    /* from a note's cause to the number of targets that have it */
    Table strings;         /* so that a phrase in 100,000 findings is held once */
    Table mnemonics;       /* to StagingCost */
    Table shared_parts;    /* the names that Records refer to */
    const char *workspace; /* where the Records say that it was */
} Tally;

Tally tally_new(Arena *arena);

/* Adding a Record again changes nothing. */
void tally_add_record(Tally *tally, const Record *record, const Diagnosis *diagnosis);

/* Once for each target, after all of its Records: the causes of its notes, and its unused inputs.
 */
void tally_add_notes(Tally *tally, const Table *causes);
void tally_add_unused(Tally *tally, const UnusedOfTarget *unused);

/* Puts the findings, in no order yet, and the costs into the Report. */
void tally_close(Tally *tally);
