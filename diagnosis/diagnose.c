#include "diagnosis/diagnose.h"

#include "diagnosis/redact.h"
#include "diagnosis/rules/experiments.h"
#include "diagnosis/rules/rule.h"
#include "diagnosis/rules/use.h"

static unsigned kind_of_run(const Record *record)
{
    if (record->action->fetch)
        return FOR_FETCHES;
    return record_declares_inputs(record) ? FOR_ACTIONS : FOR_EXEC;
}

static bool has_more_than_notes(const Diagnosis *diagnosis)
{
    FOR_EACH_OF (const Finding *finding, diagnosis, findings)
        if (finding->level != FINDING__LEVEL__NOTE)
            return true;
    return false;
}

/* A failed action always gets a finding, if only to say that its trace shows no cause. */
static void note_unexplained_failure(DiagnosisBuilder *builder)
{
    const Record *record = builder->record;
    const RuleSummary *rule = &finding_rules[RULE_UNEXPLAINED_FAILURE];
    if (record_succeeded(record) || has_more_than_notes(builder->diagnosis) ||
        record->trace->n_gaps)
        return;

    Finding *finding = diagnosis_add(builder, rule->name, rule->level, "", NULL);
    bool timed_out = record->outcome->ending == OUTCOME__ENDING__TIMED_OUT;
    finding->message =
        arena_printf(builder->arena, "%s %s, and its trace shows no cause in the sandbox",
                     builder->subject, timed_out ? "timed out" : "failed");
    if (experiments_refute_missing_input(record))
        finding->why = "It also fails with undeclared files visible.";
    finding->fix = "look for the cause in the command's own output, and if it passes under "
                   "linux-sandbox, in the manual's differences.md";
    finding->cause = rule->name;
}

static int compare_findings(const void *left, const void *right)
{
    const Finding *a = *(Finding *const *)left, *b = *(Finding *const *)right;
    return COMPARE(b->level, a->level) ?: strcmp(a->rule, b->rule) ?: path_compare(a->path, b->path);
}

/* A rule that lacked its facts found nothing, and that is no reason to call the action clean. */
static void give_verdict(Diagnosis *diagnosis, const Record *record)
{
    bool found = has_more_than_notes(diagnosis);
    if (!found && !diagnosis->n_gaps) {
        diagnosis->gaps = record->missing_facts;
        diagnosis->n_gaps = record->n_missing_facts;
    }
    diagnosis->verdict = found ? DIAGNOSIS__VERDICT__FINDINGS : DIAGNOSIS__VERDICT__CLEAN;
    if (diagnosis->n_gaps)
        diagnosis->verdict = DIAGNOSIS__VERDICT__INCOMPLETE;
}

/* Diagnoses the run that had its twins visible, against what the action declares. */
static Diagnosis *diagnose_discovery(Arena *arena, const Record *record, const Rules *rules)
{
    Record *run = ARENA_NEW(arena, Record);
    *run = *record->discovery;
    run->action = record->action;
    run->discovery = NULL;
    run->verification = NULL;
    return diagnose(arena, run, &(DiagnoseOptions){.rules = rules});
}

/* A warning becomes a note if the finding that it follows is still an error under the policy. */
static void settle_causes(const DiagnosisBuilder *builder)
{
    FOR_EACH_OF (Finding *finding, builder->diagnosis, findings)
        finding->cause = diagnosis_cause(builder->arena, finding);
    FOR_EACH (const Follower *follower, builder->followers) {
        if (follower->leader->level == FINDING__LEVEL__ERROR &&
            follower->finding->level == FINDING__LEVEL__WARNING) {
            follower->finding->level = FINDING__LEVEL__NOTE;
            follower->finding->cause = follower->leader->cause;
        }
    }
}

Diagnosis *diagnose(Arena *arena, const Record *record, const DiagnoseOptions *options)
{
    DiagnosisBuilder builder = diagnosis_begin(arena, record);
    SCOPED_ARENA Arena scratch = arena_like(arena);
    builder.scratch = &scratch;
    diagnosis_use_rules(&builder, options->rules);
    Diagnosis *diagnosis = builder.diagnosis;
    unsigned run = kind_of_run(record);
    rules_apply(&builder, options, run);
    if (run == FOR_ACTIONS) {
        if (record->discovery)
            experiments_apply_discovery(&builder,
                                        diagnose_discovery(arena, record, options->rules));
        experiments_apply_proofs(&builder);
        fixes_advise(&builder, options->facts, options->rules);
        note_unexplained_failure(&builder);
    }
    if (options->rules) {
        prefix_rules_apply(&builder, options->rules);
        path_rules_apply(&builder, options->rules);
    }
    settle_causes(&builder);
    give_verdict(diagnosis, record);

    if (diagnosis->n_findings || diagnosis->n_wanted || diagnosis->n_gaps ||
        diagnosis->verification) {
        Redactor redactor = redactor_of(arena, record);
        diagnosis = redactor_apply_to_message(&redactor, diagnosis);
    }
    sort_pointers(diagnosis->findings, diagnosis->n_findings, compare_findings);
    if (options->unused_inputs)
        FIELD_SET(diagnosis, unused_inputs, unused_of_action(arena, record, options->rules).unused);
    return diagnosis;
}
