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
    Finding *latest;         /* the finding of the last rule_report, also if that was a repeat */
    bool failure_explained;  /* by an error, or by a warning that names a cause */
    Observations untaken[OBSERVATION_KINDS];
    Table claims[CLAIM_KINDS];
    Table texts;    /* for rule_share */
    Table attempts; /* for denial_note */
    Finding repeat; /* what rule_report returns for a path that it has reported before */
};

/* Gathers the evidence, and applies the rules for one kind of run. */
void rules_apply(DiagnosisBuilder *builder, const DiagnoseOptions *options, unsigned run);

/*
 * Adds a finding of the current rule, whose message is the action's label and then `format`.
 * A repeat is not added, but what is returned can be filled in all the same. `access` may be NULL.
 */
Finding *rule_report(Reporter *out, const Access *access, const char *path, const char *format, ...)
    PRINTF_LIKE(4) __attribute__((returns_nonnull));

/* A lasting copy of a text that many findings may have, such as a cause. They share that copy. */
const char *rule_share(Reporter *out, const char *text);

/* What a rule that this one yields to has reported about a path; or NULL. */
const Finding *rule_reported(const Reporter *out, const char *path);

void rule_claim(Reporter *out, Claim kind, const char *key);
bool rule_claimed(const Reporter *out, Claim kind, const char *key);

/* The same for the process of an access. The claim is that of the first finding to make it. */
void rule_claim_process(Reporter *out, Claim kind, const Access *access);
const Finding *rule_claimed_process(const Reporter *out, Claim kind, const Access *access);

/* A listing or a probe by a process that also read an undeclared file is part of that mistake. */
void rule_follow_read(Reporter *out, Finding *finding, const Access *access);

static inline bool rule_may_guess(const Reporter *out)
{
    return out->evidence->failed && !out->failure_explained;
}

void rule_mark_guess(Reporter *out, Finding *finding);

/* Each gives the finding a cause, which it shares with its rule's others of that subject. */
void rule_group(Reporter *out, Finding *finding, const char *subject);
void rule_group_by_program(Reporter *out, Finding *finding);
void rule_group_by_folder(Reporter *out, Finding *finding, const Access *access);

/* Marks the file as one to declare, for fixes.h to word, unless it is one like .git/HEAD. */
void rule_need_file(Reporter *out, Finding *finding, const Access *access, const char *label);
