/* What a Record's experiments add to its findings, and what they take back. */
#pragma once

#include "diagnosis/builder.h"
#include "proto/policy.pb-c.h"

/*
 * `discovered` is the diagnosis of the Record's discovery, or NULL. Call it after the rules that
 * read the trace, and before the policy's path rules and the fixes.
 */
void experiments_apply(DiagnosisBuilder *builder, const Rules *rules, const Diagnosis *discovered);

/* Whether the action also failed with its twins visible, and not because that run was isolated. */
bool experiments_refute_missing_input(const Record *record);

/* The Record's experiment of this kind, or NULL. */
const Experiment *experiments_find(const Record *record, Experiment__Kind kind);

/* How often the action was run again, also for --verify. */
uint32_t experiments_count_runs(const Record *record);

/* "not tested with undeclared files visible: it uses the network (10.0.0.1:80)", for each. */
Strings experiments_omitted_in_words(Arena *arena, const Record *record);
