/* Which actions the evidence speaks for: the Records, reconciled with Bazel's execution logs. */
#pragma once

#include "base/string_list.h"
#include "base/table.h"
#include "proto/record.pb-c.h"
#include "proto/report.pb-c.h"

typedef struct {
    Arena *arena;
    Coverage *coverage;
    Table actions; /* by their two keys */
    Table kinds;   /* by target and mnemonic: how many of those actions are in doubt */
    Strings damaged;
    Table downgrades;
} Ledger;

Ledger ledger_new(Arena *arena);

/* Says whether it is the action's first Record. Of several runs of one action, the best counts. */
bool ledger_add_record(Ledger *ledger, const Record *record, const Diagnosis *diagnosis);
void ledger_add_index(Ledger *ledger, const AuditIndex *index);
void ledger_add_damage(Ledger *ledger, const char *message);

/* Completes the Coverage, once. Up to `max_untraced` actions may have run where Spinney was not. */
void ledger_close(Ledger *ledger, size_t max_untraced);

/*
 * Whether a finding of this target and mnemonic would have been seen, had it still been there:
 * every such action was traced to a successful end, and no part of the build is unaccounted for.
 */
bool ledger_vouches_for(const Ledger *ledger, const char *label, const char *mnemonic);
