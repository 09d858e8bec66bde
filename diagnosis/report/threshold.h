/* What --fail-on means, for an audit, a single action and the gate alike. */
#pragma once

#include "base/string_list.h"
#include "proto/diagnosis.pb-c.h"

/* The mildest level that fails. `word` is the flag's value; NULL stands for "error". */
static inline Finding__Level threshold_parse(const char *word)
{
    return word && string_equal(word, "warning") ? FINDING__LEVEL__WARNING : FINDING__LEVEL__ERROR;
}

/* Whether a finding fails: it is grave enough, and no baseline accepts it. */
static inline bool threshold_is_met(Finding__Level threshold, const Finding *finding)
{
    return finding->level >= threshold && !finding->baselined;
}
