/*
 * Pairs the actions of two audits or two logs, and finds those at which the builds begin to differ:
 * in their key, in the host's packages that they used, or in what they made.
 */
#pragma once

#include "audit/index/index.h"
#include "audit/investigate/facts.h"
#include "bazel/log/exec_log.pb-c.h"
#include "proto/report.pb-c.h"

/* One audit's actions. Set the first two members. Nothing is borrowed from a Record. */
typedef struct {
    Arena *arena;
    bool show_values;   /* of variables */
    Table actions;      /* by label, mnemonic and first output */
    Table stable_names; /* the same, as a baseline spells them; NULL where several have one */
    Table shared;       /* equal environments and sets of packages are held once */
    Index *parts;       /* of their keys */
    bool lacks_input_digests;
} ComparedActions;

void compared_actions_add_record(ComparedActions *actions, const Record *record,
                                 const HostIndex *host);

/* For a spawn that has its inputs and its outputs. */
void compared_actions_add_spawn(ComparedActions *actions, const LoggedSpawn *spawn);

/* Adds the digests of the outputs. The index is borrowed. */
void compared_actions_add_index(ComparedActions *actions, const AuditIndex *index);

/*
 * Fills in the variables, and the first actions that differ: those whose outputs do, and then the
 * others, each in the order in which they ran. Returns false if no outputs could be compared.
 */
bool compared_actions_differ(const ComparedActions *before, const ComparedActions *after,
                             Strings lines[TOPIC_COUNT]);
