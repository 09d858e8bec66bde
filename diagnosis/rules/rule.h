/* What a rule is, and the rules' functions. Their table is in diagnose.c. */
#pragma once

#include "base/path.h"
#include "base/string_list.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/rules/evidence.h"

/* Returns true if it takes the observation, with a finding or in silence. No later rule then sees
 * it. */
typedef bool Judge(Evidence *evidence, const Observation *observation);

/* Looks at what is not a single access. */
typedef void Review(Evidence *evidence);

typedef struct FindingRule {
    RuleId id;
    const char *why;      /* it matters */
    ObservationKind kind; /* what `judge` is given */
    Judge *judge;         /* may be NULL */
    Review *review;       /* may be NULL */
} FindingRule;

/*
 * Adds a finding of the current rule, whose message is the action's label and then `format`.
 * A repeat is not added, but what is returned can be filled in all the same. `access` may be NULL.
 */
Finding *rule_report(Evidence *evidence, const Access *access, const char *path, const char *format,
                     ...) PRINTF_LIKE(4) __attribute__((returns_nonnull));

/* Gives the finding the cause that it shares with others of its program and folder. */
void rule_group_by_folder(Evidence *evidence, Finding *finding, const Access *access);

/* Says that declaring the finding's file is the cure. fixes.h then words it. */
void rule_need_file(Evidence *evidence, Finding *finding, const Access *access, const char *label);

/* escapes.c */
Judge judge_config_discovery, judge_undeclared_read, judge_home_read, judge_undeclared_stat,
    judge_source_listing;

/* misses.c */
Judge judge_missing_input, judge_probable_missing_input, judge_host_fallback, judge_absent_input;
Review review_probable_missing_inputs, review_host_fallbacks;

/* changes.c */
Judge judge_input_write, judge_write_denied, judge_input_replaced, judge_shared_rename;

/* network.c */
Judge judge_network_access;

/* links.c */
Judge judge_link_not_followed;
Review review_listings;

/* outputs.c */
Review review_missing_outputs, review_dangling_outputs;

/* host.c */
Judge judge_unowned_host_read;
Review review_host_dependencies;
