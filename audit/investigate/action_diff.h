/*
 * Pairs the actions of two audits or two logs, and finds those at which the builds begin to differ:
 * in their key, in the host's packages that they used, or in what they made.
 */
#pragma once

#include "audit/index/index.h"
#include "bazel/log/exec_log.pb-c.h"
#include "diagnosis/survey/host/inventory.h"
#include "proto/report.pb-c.h"

/* One audit's actions. Zero all but the arena. Nothing is borrowed from a Record. */
typedef struct {
    Arena *arena;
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

/* Lines that are not escaped. */
typedef struct {
    Strings first_actions; /* in the order in which they ran, those whose outputs differ first */
    Strings variables;
    bool lacks_digests; /* some outputs could not be compared */
} ActionDifferences;

/* The values of variables are shown only with `show_values`. */
ActionDifferences compared_actions_differ(const ComparedActions *before,
                                          const ComparedActions *after, bool show_values);
