/* The one list of the rules that give findings. docs/findings.md describes each. */
#pragma once

#include "base/string_list.h"
#include "proto/diagnosis.pb-c.h"

typedef enum {
    RULE_CONFIG_DISCOVERY,
    RULE_UNDECLARED_READ,
    RULE_HOME_READ,
    RULE_MISSING_INPUT,
    RULE_INPUT_WRITE,
    RULE_WRITE_DENIED,
    RULE_MISSING_OUTPUT,
    RULE_DANGLING_OUTPUT,
    RULE_NETWORK_ACCESS,
    RULE_PROBABLE_MISSING_INPUT,
    RULE_HOST_FALLBACK,
    RULE_UNDECLARED_STAT,
    RULE_ABSENT_INPUT,
    RULE_SOURCE_LISTING,
    RULE_INPUT_REPLACED,
    RULE_LINK_NOT_FOLLOWED,
    RULE_SHARED_RENAME,
    RULE_SANDBOX_DIFFERENCE,
    RULE_UNOWNED_HOST_READ,
    RULE_HOST_DEPENDENCY,
    RULE_PATH_RULE,
    RULE_PREFIX_RULE,
    RULE_MISSING_HOST_FILE,
    RULE_HIDDEN_BY_SANDBOX,
    RULE_HOST_LIBRARY,
    RULE_SHARED_STATE,
    RULE_LEAKED_PATH,
    RULE_LEAKED_PROCESS,
    RULE_UNWATCHED_READ,
    RULE_VARYING_OUTPUT,
    RULE_MISSING_VARIABLE,
    RULE_KEPT_BY_WORKER,
    RULE_MISPLACED_INPUT,
    RULE_MACHINE_SPECIFIC_INPUT,
    RULE_HOST_PROCESSOR,
    RULE_UNEXPLAINED_FAILURE,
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
