/* What a failed command says it lacks: the modules, symbols and files that its output names. */
#pragma once

#include "diagnosis/builder.h"
#include "diagnosis/knowledge/knowledge.h"

/* Fills the diagnosis's `wanted`, the likeliest cause of the failure first. */
void wanted_gather(DiagnosisBuilder *builder, const RuleKinds *kinds);

/* Whether a finding is about a file of the host that a library might have provided. */
bool wanted_may_be_from_host(const Finding *finding);

/* Whether that file is part of an installed module, as in "site-packages/yaml/error.py". */
bool wanted_from_host(Arena *arena, const RuleKinds *kinds, const Finding *finding, Wanted *out);

/* Sets the `tool` of those findings: the one that imported the module. */
void wanted_note_host_users(DiagnosisBuilder *builder, const RuleKinds *kinds);
