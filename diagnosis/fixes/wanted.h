/* What a failed command says it lacks: the modules, symbols and files that its output names. */
#pragma once

#include "diagnosis/builder.h"
#include "diagnosis/knowledge/knowledge.h"

/* Fills the diagnosis's `wanted`, the likeliest cause of the failure first. */
void wanted_gather(DiagnosisBuilder *builder, const RuleKinds *kinds);
