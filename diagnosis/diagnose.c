#include "diagnosis/diagnose.h"

#include <stdlib.h>

#include "diagnosis/rules/path_rules.h"
#include "diagnosis/rules/rule.h"
#include "diagnosis/rules/unused.h"

/* An observation goes to the first rule that takes it, so the more specific come first. */
static const FindingRule rules[] = {
    {RULE_CONFIG_DISCOVERY, "It steers the tool, and editing it will not rerun this action.",
     OBSERVED_ESCAPE, .judge = judge_config_discovery},
    {RULE_UNDECLARED_READ, "Editing it will not rerun this action.", OBSERVED_ESCAPE,
     .judge = judge_undeclared_read},
    {RULE_HOME_READ, "The result depends on who builds it.", OBSERVED_ESCAPE,
     .judge = judge_home_read},
    {RULE_MISSING_INPUT, "The sandbox holds only declared inputs.", OBSERVED_MISS,
     .judge = judge_missing_input},
    {RULE_INPUT_WRITE, "Without a sandbox, this changes the real file.", OBSERVED_CHANGE,
     .judge = judge_input_write},
    {RULE_WRITE_DENIED, "", OBSERVED_CHANGE, .judge = judge_write_denied},
    {RULE_MISSING_OUTPUT, "Only declared outputs leave the sandbox.",
     .review = review_missing_outputs},
    {RULE_DANGLING_OUTPUT, "Whatever uses the output will find nothing there.",
     .review = review_dangling_outputs},
    {RULE_NETWORK_ACCESS, "The result depends on something that Bazel cannot see.",
     OBSERVED_CONNECTION, .judge = judge_network_access},
    {RULE_PROBABLE_MISSING_INPUT,
     "The sandbox holds only declared inputs. --discover would confirm it.", OBSERVED_MISS,
     .judge = judge_probable_missing_input, .review = review_probable_missing_inputs},
    {RULE_HOST_FALLBACK, "Without a sandbox, the result would be different.", OBSERVED_MISS,
     .judge = judge_host_fallback, .review = review_host_fallbacks},
    {RULE_UNDECLARED_STAT, "Removing it will not rerun this action.", OBSERVED_ESCAPE,
     .judge = judge_undeclared_stat},
    {RULE_ABSENT_INPUT, "Without a sandbox it would be found, and the result may be different.",
     OBSERVED_MISS, .judge = judge_absent_input},
    {RULE_SOURCE_LISTING, "Adding a file to it will not rerun this action.", OBSERVED_ESCAPE,
     .judge = judge_source_listing},
    {RULE_INPUT_REPLACED, "Without a sandbox, this changes the real file.", OBSERVED_CHANGE,
     .judge = judge_input_replaced},
    {RULE_LINK_NOT_FOLLOWED,
     "Inputs are links in the sandbox, so the output may lack their contents.", OBSERVED_LINK_SEEN,
     .judge = judge_link_not_followed, .review = review_listings},
    {RULE_SHARED_RENAME, "Large subtrees are mounted from a cache, and their folders cannot move.",
     OBSERVED_CHANGE, .judge = judge_shared_rename},
    {RULE_UNOWNED_HOST_READ, "Another machine is unlikely to have the same file.", OBSERVED_HOST,
     .judge = judge_unowned_host_read},
    {RULE_HOST_DEPENDENCY, "Upgrading it will not rerun this action.",
     .review = review_host_dependencies},
};

const RuleSummary *diagnose_rule(size_t index)
{
    return index < RULE_COUNT ? &finding_rules[index] : NULL;
}

static void apply(Evidence *evidence, const FindingRule *rule)
{
    const Diagnosis *diagnosis = evidence->builder->diagnosis;
    size_t first = diagnosis->n_findings;
    evidence->rule = rule;
    const Observations *observations = &evidence->observations[rule->kind];
    for (size_t i = 0; i < observations->count; i++) {
        Observation *observation = &observations->items[i];
        observation->explained = observation->explained || rule->judge(evidence, observation);
    }
    if (rule->review)
        rule->review(evidence);
    for (size_t i = first; i < diagnosis->n_findings; i++)
        evidence->error_found |= diagnosis->findings[i]->level == FINDING__LEVEL__ERROR;
}

static int compare_findings(const void *left, const void *right)
{
    const Finding *a = *(Finding *const *)left, *b = *(Finding *const *)right;
    return (int)b->level - (int)a->level ?: strcmp(a->rule, b->rule) ?: path_compare(a->path, b->path);
}

static Diagnosis__Verdict verdict_of(const Diagnosis *diagnosis)
{
    if (diagnosis->n_gaps)
        return DIAGNOSIS__VERDICT__INCOMPLETE;
    bool clean = !diagnosis->n_findings || diagnosis->findings[0]->level == FINDING__LEVEL__NOTE;
    return clean ? DIAGNOSIS__VERDICT__CLEAN : DIAGNOSIS__VERDICT__FINDINGS;
}

Diagnosis *diagnose(Arena *arena, const Record *record, const DiagnoseOptions *options)
{
    DiagnosisBuilder builder = diagnosis_begin(arena, record);
    Diagnosis *diagnosis = builder.diagnosis;
    Evidence evidence = evidence_gather(&builder, options);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        apply(&evidence, &rules[i]);
    path_rules_apply(&builder, options->rules);

    for (size_t i = 0; i < diagnosis->n_findings; i++)
        fixes_apply(arena, options->facts, diagnosis->findings[i]);
    if (diagnosis->n_findings)
        qsort(diagnosis->findings, diagnosis->n_findings, sizeof(Finding *), compare_findings);
    diagnosis->verdict = verdict_of(diagnosis);

    if (options->unused_inputs) {
        Strings unused = unused_of_action(arena, record);
        diagnosis->unused_inputs = unused.items;
        diagnosis->n_unused_inputs = unused.count;
    }
    return diagnosis;
}
