/* Programs that ran where their prefix rule could not see them: in a script, or under make. */
#pragma once

#include "diagnosis/builder.h"
#include "proto/policy.pb-c.h"

/* Adds one finding for each such program, as grave as what the rule would have done. */
void prefix_rules_apply(DiagnosisBuilder *builder, const Rules *rules);
