/* The rules that give findings. Their list is in finding_rule_table.h. */
#pragma once

#include "base/string_list.h"
#include "proto/diagnosis.pb-c.h"

typedef enum {
#define FINDING_RULE(id, name, level, summary) id,
#include "spawn/policy/finding_rule_table.h"
    RULE_COUNT,
} RuleId;

typedef struct {
    const char *name;     /* "undeclared-read" */
    Finding__Level level; /* its usual one */
    const char *summary;  /* one sentence */
} RuleSummary;

extern const RuleSummary finding_rules[RULE_COUNT];

/* Whether a finding is of this rule. */
static inline bool finding_is(const Finding *finding, RuleId rule)
{
    return string_equal(finding->rule, finding_rules[rule].name);
}
