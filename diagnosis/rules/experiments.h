/* What a Record's experiments add to its findings, and what they take back. */
#pragma once

#include "diagnosis/builder.h"
#include "proto/policy.pb-c.h"

/*
 * `discovered` is the diagnosis of the Record's discovery, or NULL. Call it after the rules that
 * read the trace, and before the policy's path rules and the fixes.
 */
void experiments_apply(DiagnosisBuilder *builder, const Rules *rules, const Diagnosis *discovered);
