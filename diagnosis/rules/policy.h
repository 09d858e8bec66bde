/* A policy's rules, applied to what was observed. docs/policy.md describes them. */
#pragma once

#include "diagnosis/builder.h"

/* Reports programs that ran where their prefix rule could not see them: in a script, or under make.
 */
void prefix_rules_apply(DiagnosisBuilder *builder, const Rules *rules);

/* Sets the level of all findings so far, and reports uses of a path that gave none. It comes last.
 */
void path_rules_apply(DiagnosisBuilder *builder, const Rules *rules);
