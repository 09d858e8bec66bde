#include "diagnosis/diagnose.h"

#include <stdlib.h>

#include "diagnosis/rules/path_rules.h"
#include "diagnosis/rules/rule.h"
#include "diagnosis/rules/unused.h"

#define ERROR FINDING__LEVEL__ERROR
#define WARNING FINDING__LEVEL__WARNING
#define NOTE FINDING__LEVEL__NOTE

/* An observation goes to the first rule that takes it, so the more specific come first. */
static const FindingRule rules[] = {
    {{"config-discovery", WARNING, "A tool's upward search found undeclared settings."},
     "It steers the tool, and editing it will not rerun this action.",
     OBSERVED_ESCAPE,
     .judge = judge_config_discovery},
    {{"undeclared-read", ERROR, "A source or generated file was read that is not an input."},
     "Editing it will not rerun this action.",
     OBSERVED_ESCAPE,
     .judge = judge_undeclared_read},
    {{"home-read", ERROR, "A file in the home folder was read."},
     "The result depends on who builds it.",
     OBSERVED_ESCAPE,
     .judge = judge_home_read},
    {{"missing-input", ERROR, "The action failed for want of a file that is not an input."},
     "The sandbox holds only declared inputs.",
     OBSERVED_MISS,
     .judge = judge_missing_input},
    {{"input-write", ERROR, "The action tried to change one of its inputs."},
     "Without a sandbox, this changes the real file.",
     OBSERVED_CHANGE,
     .judge = judge_input_write},
    {{"write-denied", ERROR, "The sandbox blocked a write."},
     "",
     OBSERVED_CHANGE,
     .judge = judge_write_denied},
    {{"missing-output", ERROR, "The action succeeded without making a declared output."},
     "Only declared outputs leave the sandbox.",
     .review = review_missing_outputs},
    {{"dangling-output", ERROR, "An output is a link into the sandbox, or to nothing."},
     "Whatever uses the output will find nothing there.",
     .review = review_dangling_outputs},
    {{"network-access", ERROR, "The action reached for the network without requires-network."},
     "The result depends on something that Bazel cannot see.",
     OBSERVED_CONNECTION,
     .judge = judge_network_access},
    {{"probable-missing-input", WARNING,
      "The action failed, and names a file that is not an input."},
     "The sandbox holds only declared inputs. --discover would confirm it.",
     OBSERVED_MISS,
     .judge = judge_probable_missing_input,
     .review = review_probable_missing_inputs},
    {{"host-fallback", WARNING, "The host's file was used in place of one that is not an input."},
     "Without a sandbox, the result would be different.",
     OBSERVED_MISS,
     .judge = judge_host_fallback,
     .review = review_host_fallbacks},
    {{"undeclared-stat", WARNING, "A source file was probed that is not an input."},
     "Removing it will not rerun this action.",
     OBSERVED_ESCAPE,
     .judge = judge_undeclared_stat},
    {{"absent-input", WARNING, "The action did without a file that exists and is not an input."},
     "Without a sandbox it would be found, and the result may be different.",
     OBSERVED_MISS,
     .judge = judge_absent_input},
    {{"source-listing", WARNING, "A real source folder was listed."},
     "Adding a file to it will not rerun this action.",
     OBSERVED_ESCAPE,
     .judge = judge_source_listing},
    {{"input-replaced", WARNING, "An input's link was removed or replaced."},
     "Without a sandbox, this changes the real file.",
     OBSERVED_CHANGE,
     .judge = judge_input_replaced},
    {{"link-not-followed", WARNING, "A tool treated inputs as links, and never read them."},
     "Inputs are links in the sandbox, so the output may lack their contents.",
     OBSERVED_LINK_SEEN,
     .judge = judge_link_not_followed,
     .review = review_listings},
    {{"shared-rename", WARNING,
      "A folder that the forest shares with others could not be renamed."},
     "Large subtrees are mounted from a cache, and their folders cannot move.",
     OBSERVED_CHANGE,
     .judge = judge_shared_rename},
    {{"unowned-host-read", WARNING, "A host file was read that no package owns."},
     "Another machine is unlikely to have the same file.",
     OBSERVED_HOST,
     .judge = judge_unowned_host_read},
    {{"host-dependency", NOTE, "The action used a package of the host."},
     "Upgrading it will not rerun this action.",
     .review = review_host_dependencies},
    /* path_rules.c gives these two. */
    {.about = {FINDING_PATH_RULE, ERROR, "A path was used that a path_rule warns of or forbids."}},
    {.about = {"prefix-rule", ERROR, "A program ran where its prefix_rule could not apply."}},
};

const RuleSummary *diagnose_rule(size_t index)
{
    return index < COUNT_OF(rules) ? &rules[index].about : NULL;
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
        evidence->error_found |= diagnosis->findings[i]->level == ERROR;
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
    bool clean = !diagnosis->n_findings || diagnosis->findings[0]->level == NOTE;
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
