/* What --verify learnt, as findings and in words. */
#pragma once

#include "diagnosis/builder.h"
#include "proto/policy.pb-c.h"

/* Adds varying-output findings. `rules` may be NULL. */
void varying_apply(DiagnosisBuilder *builder, const Rules *rules);

/* Why the action was not run again: "it uses the network (10.0.0.1:80)". NULL if it was. */
const char *verification_skip_in_words(Arena *arena, const Verification *verification);

/* "could not change the number of processors: this host has only one processor to use". */
const char *verification_unchanged_in_words(Arena *arena, const UnchangedCondition *unchanged);
