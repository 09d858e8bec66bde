#include "spawn/policy/finding_rules.h"

const RuleSummary finding_rules[RULE_COUNT] = {
#define FINDING_RULE(id, name, level, summary) {name, FINDING__LEVEL__##level, summary},
#include "spawn/policy/finding_rule_table.h"
};
