#include "diagnosis/diagnose.h"

#include <stdlib.h>

#include "diagnosis/redact.h"
#include "diagnosis/rules/differences.h"
#include "diagnosis/rules/experiments.h"
#include "diagnosis/rules/fetch.h"
#include "diagnosis/rules/path_rules.h"
#include "diagnosis/rules/rule.h"
#include "diagnosis/rules/unused.h"

/*
 * An observation goes to the first rule that takes it, so the more specific come first. So do those
 * that explain a failure from evidence, since the first guess is the only one.
 */
static const FindingRule rules[] = {
    {RULE_CONFIG_DISCOVERY, FOR_ACTIONS,
     "It steers the tool, and editing it will not rerun this action.", OBSERVED_ESCAPE,
     .judge = judge_config_discovery},
    {RULE_UNDECLARED_READ, FOR_ACTIONS, "Editing it will not rerun this action.", OBSERVED_ESCAPE,
     .judge = judge_undeclared_read, .review = review_output_links},
    {RULE_HOME_READ, FOR_ACTIONS, "The result depends on who builds it.", OBSERVED_ESCAPE,
     .judge = judge_home_read, .review = review_home_probes},
    {RULE_MISSING_INPUT, FOR_ACTIONS, "The sandbox holds only declared inputs.", OBSERVED_MISS,
     .judge = judge_missing_input, .review = review_missed_imports},
    {RULE_INPUT_WRITE, FOR_ACTIONS, "Without a sandbox, this changes the real file.",
     OBSERVED_CHANGE, .judge = judge_input_write},
    {RULE_WRITE_DENIED, FOR_ACTIONS | FOR_EXEC, "", OBSERVED_CHANGE, .judge = judge_write_denied,
     .review = review_write_denials},
    {RULE_MISSING_OUTPUT, FOR_ACTIONS, "Only declared outputs leave the sandbox.",
     .review = review_missing_outputs},
    {RULE_DANGLING_OUTPUT, FOR_ACTIONS, "Whatever uses the output will find nothing there.",
     .review = review_dangling_outputs},
    {RULE_NETWORK_ACCESS, FOR_ACTIONS | FOR_EXEC,
     "The result depends on something that Bazel cannot see.", OBSERVED_CONNECTION,
     .judge = judge_network_access},
    {RULE_LEAKED_PATH, FOR_ACTIONS,
     "One of its inputs holds a path that meant something only while it was made.",
     .review = review_other_sandboxes},
    {RULE_HIDDEN_BY_SANDBOX, FOR_ACTIONS | FOR_EXEC, "Without a sandbox it would be found.",
     OBSERVED_FAILURE, .judge = judge_hidden_by_sandbox},
    {RULE_MISSING_HOST_FILE, FOR_ACTIONS, "It works only on machines that happen to have it.",
     OBSERVED_FAILURE, .judge = judge_missing_host_file},
    {RULE_SHARED_STATE, FOR_ACTIONS,
     "The result may depend on what ran before, or runs at the same time.",
     .review = review_shared_state},
    {RULE_LINK_NOT_FOLLOWED, FOR_ACTIONS,
     "Inputs are links in the sandbox, so the output may lack their contents.", OBSERVED_LINK_SEEN,
     .judge = judge_link_not_followed},
    {RULE_PROBABLE_MISSING_INPUT, FOR_ACTIONS,
     "The sandbox holds only declared inputs. An audit would put this guess to the test.",
     .review = review_probable_missing_inputs},
    {RULE_LINK_NOT_FOLLOWED, FOR_ACTIONS,
     "Inputs are links in the sandbox, so the output may lack their contents.",
     .review = review_links},
    {RULE_HIDDEN_BY_SANDBOX, FOR_ACTIONS | FOR_EXEC, "Without a sandbox it would be found.",
     .review = review_hidden_paths},
    {RULE_SANDBOX_DIFFERENCE, FOR_ACTIONS, "Under Bazel's linux-sandbox this may work.",
     .review = review_sandbox_differences},
    {RULE_HOST_FALLBACK, FOR_ACTIONS, "Without a sandbox, the result would be different.",
     OBSERVED_MISS, .judge = judge_host_fallback, .review = review_host_fallbacks},
    {RULE_SOURCE_LISTING, FOR_ACTIONS, "Adding a file to it will not rerun this action.",
     OBSERVED_ESCAPE, .judge = judge_source_listing, .review = review_source_folders},
    {RULE_UNDECLARED_STAT, FOR_ACTIONS, "Removing it will not rerun this action.", OBSERVED_ESCAPE,
     .judge = judge_undeclared_stat},
    {RULE_ABSENT_INPUT, FOR_ACTIONS,
     "Without a sandbox it would be found, and the result may be different.", OBSERVED_MISS,
     .judge = judge_absent_input, .review = review_absent_folders},
    {RULE_INPUT_REPLACED, FOR_ACTIONS, "Without a sandbox, this changes the real file.",
     OBSERVED_CHANGE, .judge = judge_input_replaced},
    {RULE_SHARED_RENAME, FOR_ACTIONS,
     "Large subtrees are mounted from a cache, and their folders cannot move.", OBSERVED_CHANGE,
     .judge = judge_shared_rename},
    {RULE_LEAKED_PATH, FOR_ACTIONS,
     "It differs from one build or machine to the next, and so misses the cache.",
     .review = review_embedded_paths},
    {RULE_LEAKED_PROCESS, FOR_ACTIONS,
     "The output is cut short wherever that process happened to be.",
     .review = review_leaked_processes},
    {RULE_UNOWNED_HOST_READ, FOR_ACTIONS, "Another machine is unlikely to have the same file.",
     OBSERVED_HOST, .judge = judge_unowned_host_read},
    {RULE_HOST_LIBRARY, FOR_ACTIONS,
     "Another machine may lack it, and upgrading it will not rerun this action.",
     .review = review_host_libraries},
    {RULE_UNWATCHED_READ, FOR_FETCHES, "Editing it will not fetch the repository again.",
     .review = review_unwatched_reads},
    {RULE_HOST_DEPENDENCY, FOR_ACTIONS | FOR_FETCHES, "Upgrading it will not rerun this action.",
     .review = review_host_dependencies},
};

const RuleSummary *diagnose_rule(size_t index)
{
    return index < RULE_COUNT ? &finding_rules[index] : NULL;
}

static unsigned kind_of_run(const Record *record)
{
    if (record->action->fetch)
        return FOR_FETCHES;
    return record_ran_in_place(record) ? FOR_EXEC : FOR_ACTIONS;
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
        evidence->failure_explained |= diagnosis->findings[i]->level == FINDING__LEVEL__ERROR;
}

static bool has_more_than_notes(const Diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->n_findings; i++)
        if (diagnosis->findings[i]->level != FINDING__LEVEL__NOTE)
            return true;
    return false;
}

/* A failed action is never just clean: that it was looked into, and in vain, is worth knowing. */
static void note_unexplained_failure(Evidence *evidence)
{
    DiagnosisBuilder *builder = evidence->builder;
    const Record *record = builder->record;
    const RuleSummary *rule = &finding_rules[RULE_UNEXPLAINED_FAILURE];
    if (!evidence->failed || has_more_than_notes(builder->diagnosis))
        return;
    differences_note_suspects(evidence);
    if (record->trace->n_gaps)
        return;

    Finding *finding = diagnosis_add(builder, rule->name, rule->level, "", NULL);
    bool timed_out = record->outcome->ending == OUTCOME__ENDING__TIMED_OUT;
    finding->message =
        arena_printf(builder->arena, "%s %s, and its trace shows no cause in the sandbox",
                     builder->subject, timed_out ? "timed out" : "failed");
    if (record->discovery && !record_succeeded(record->discovery))
        finding->why = "It also fails with undeclared files visible.";
    finding->fix = "look for the cause in the command's own output";
    finding->cause = rule->name;
}

static int compare_findings(const void *left, const void *right)
{
    const Finding *a = *(Finding *const *)left, *b = *(Finding *const *)right;
    if (a->level != b->level)
        return a->level > b->level ? -1 : 1;
    return strcmp(a->rule, b->rule) ?: path_compare(a->path, b->path);
}

static Diagnosis__Verdict verdict_of(const Diagnosis *diagnosis)
{
    if (diagnosis->n_gaps)
        return DIAGNOSIS__VERDICT__INCOMPLETE;
    return has_more_than_notes(diagnosis) ? DIAGNOSIS__VERDICT__FINDINGS
                                          : DIAGNOSIS__VERDICT__CLEAN;
}

/* Diagnoses the run that had its twins visible, against what the action declares; or NULL. */
static Diagnosis *diagnose_discovery(const DiagnosisBuilder *builder,
                                     const DiagnoseOptions *options)
{
    if (!builder->record->discovery)
        return NULL;
    Record *run = ARENA_NEW(builder->arena, Record);
    *run = *builder->record->discovery;
    run->action = builder->record->action;
    run->discovery = NULL;
    run->verification = NULL;
    return diagnose(builder->arena, run, &(DiagnoseOptions){.rules = options->rules});
}

Diagnosis *diagnose(Arena *arena, const Record *record, const DiagnoseOptions *options)
{
    DiagnosisBuilder builder = diagnosis_begin(arena, record);
    diagnosis_use_rules(&builder, options->rules);
    Diagnosis *diagnosis = builder.diagnosis;
    Evidence evidence = evidence_gather(&builder, options);
    unsigned run = kind_of_run(record);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].runs & run)
            apply(&evidence, &rules[i]);
    if (run == FOR_ACTIONS) {
        experiments_apply(&builder, options->rules, diagnose_discovery(&builder, options));
        fixes_advise(&builder, options->facts, options->rules);
        note_unexplained_failure(&evidence);
    }
    path_rules_apply(&builder, options->rules);
    escapes_join_followers(&evidence);

    if (diagnosis->n_findings || diagnosis->n_wanted || diagnosis->n_gaps ||
        diagnosis->verification) {
        Redactor redactor = redactor_of(arena, record);
        diagnosis = redactor_apply_to_message(&redactor, diagnosis);
    }
    if (diagnosis->n_findings)
        qsort(diagnosis->findings, diagnosis->n_findings, sizeof(Finding *), compare_findings);
    diagnosis->verdict = verdict_of(diagnosis);
    if (options->unused_inputs) {
        Strings unused = unused_of_action(arena, record, options->rules);
        diagnosis->unused_inputs = unused.items;
        diagnosis->n_unused_inputs = unused.count;
    }
    return diagnosis;
}
