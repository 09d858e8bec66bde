/*
 * What a rule is, how it reports, and the ways in which one rule wins over another. They all follow
 * from the order of the table in table.c:
 *
 *   - An observation goes to the first rule whose judge takes it, and no later rule sees it.
 *   - A rule may ask which paths the rules in its `yields_to` have reported, and no others.
 *   - A finding may claim more than its path, so that later rules do not report that again.
 *   - A failure gets one guess, from the first rule that has one, and only if nothing explained it.
 */
#pragma once

#include "diagnosis/builder.h"
#include "diagnosis/rules/evidence.h"

typedef struct Reporter Reporter;

/* Returns true if it takes the observation, with a finding or in silence. */
typedef bool Judge(const Evidence *evidence, Reporter *out, const Observation *observation);

/* Looks at what is not a single access. */
typedef void Review(const Evidence *evidence, Reporter *out);

/* The kinds of run to which a rule applies. */
enum {
    FOR_ACTIONS = 1,
    FOR_EXEC = 2,
    FOR_FETCHES = 4,
};

#define RULE_BIT(name) (UINT64_C(1) << RULE_##name)

typedef struct {
    RuleId id;
    unsigned runs;
    const char *why;      /* Finding.why, unless the rule sets another */
    ObservationKind kind; /* what `judge` is given */
    Judge *judge;         /* may be NULL */
    Review *review;       /* may be NULL */
    uint64_t yields_to;   /* a RULE_BIT for each; only this rule and earlier ones */
} FindingRule;

/* In the order of their precedence. A row whose `runs` is 0 ends it. */
extern const FindingRule rule_table[];

/* What a finding may stand for besides its path, so that others need not report it again. */
typedef enum {
    CLAIM_FILE_NAME, /* a missed file's name, in any folder; so that one lack has one finding */
    CLAIM_SUBTREE,   /* what config-discovery found, as the trace has it, and all beneath it */
    CLAIM_FOLDER,    /* a folder of the forest whose links were not followed */
    CLAIM_READER,    /* a process that read an undeclared file */
    CLAIM_LISTER,    /* a process that listed a folder of sources */
    CLAIM_KINDS,
} Claim;

struct Reporter {
    const Evidence *evidence;
    DiagnosisBuilder *builder;
    const FindingRule *rule; /* the one that is being applied */
    bool failure_explained;  /* by an error, or by a warning that names a cause */
    Observations untaken[OBSERVATION_KINDS];
    Table claims[CLAIM_KINDS];
    Table texts;    /* for rule_share */
    Table attempts; /* for denial_note */

    /* Of the last rule_report. */
    const Access *access;
    Finding *kept;    /* the diagnosis's finding about that path */
    Finding *finding; /* the same, or `repeat` if that was there before */
    Finding repeat;
};

/* Gathers the evidence, and applies the rules for one kind of run. */
void rules_apply(DiagnosisBuilder *builder, const DiagnoseOptions *options, unsigned run);

/* What a rule that this one yields to has reported about a path; or NULL. */
const Finding *rule_reported(const Reporter *out, const char *path);

/* Returns false if it had been claimed before. */
bool rule_claim(Reporter *out, Claim kind, const char *key);
bool rule_claimed(const Reporter *out, Claim kind, const char *key);

/* The finding that first claimed the process of an access; or NULL. */
const Finding *rule_claimed_process(const Reporter *out, Claim kind, const Access *access);

static inline bool rule_may_guess(const Reporter *out)
{
    return out->evidence->failed && !out->failure_explained;
}

/* A lasting copy of a text that many findings may have, such as a cause. They share that copy. */
const char *rule_share(Reporter *out, const char *text);

/*
 * Adds a finding of the current rule, whose message is the action's label and then `format`.
 * A repeat is not added, but what is returned can be filled in all the same. `access` may be NULL.
 * The functions below go on with the finding that was reported last.
 */
Finding *rule_report(Reporter *out, const Access *access, const char *path, const char *format, ...)
    PRINTF_LIKE(4) __attribute__((returns_nonnull));

void rule_fix(Reporter *out, const char *format, ...) PRINTF_LIKE(2);
void rule_mark_guess(Reporter *out);
void rule_claim_process(Reporter *out, Claim kind);

/* A listing or a probe by a process that also read an undeclared file is part of that mistake. */
void rule_follow_read(Reporter *out);

/* Each gives it a cause, which it shares with its rule's other findings of that subject. */
void rule_group(Reporter *out, const char *subject);
void rule_group_by_program(Reporter *out);
void rule_group_by_folder(Reporter *out);

/* Marks its file as one to declare, for fixes.h to word, unless it is one like .git/HEAD. */
void rule_need_file(Reporter *out, const char *label);
