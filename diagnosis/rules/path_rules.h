/* A policy's rules, applied to what was observed. docs/policy.md describes them. */
#pragma once

#include "diagnosis/builder.h"
#include "proto/policy.pb-c.h"

/*
 * Call it after every other rule. Path rules set the level of the findings so far, and report
 * uses of a path that gave none. Programs that ran beyond the reach of their prefix rule are
 * reported too. `rules` may be NULL.
 */
void path_rules_apply(DiagnosisBuilder *builder, const Rules *rules);
