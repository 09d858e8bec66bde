/* Putting each undeclared read to the proof, by making its file absent. */
#include "audit/experiment/verify/verifier.h"
#include "diagnosis/access.h"
#include "diagnosis/layout.h"
#include "proto/codec/message.h"
#include "spawn/policy/finding_rules.h"

/* Every real file that a finding stands for: a Python source comes with its bytecode. */
static void add_real_files(const Layout *layout, const Finding *finding, Strings *files)
{
    const Survey *survey = layout->record->survey;
    for (size_t i = 0; i < survey->n_touched; i++) {
        const Touched *touched = survey->touched[i];
        if (!string_equal(layout_display(layout, touched_file(touched)), finding->path))
            continue;
        strings_add(layout->arena, files, touched->path);
        strings_add(layout->arena, files, touched_file(touched));
    }
    strings_sort_unique(files);
}

/* Whether an output that two controls agree on is different in the trial. */
static bool differs_where_steady(const Trial *trial, const Trial *control, const Trial *again)
{
    const Table *tables[] = {&control->outputs.files, &trial->outputs.files};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (size_t j = 0; j < tables[i]->count; j++) {
            const char *path = tables[i]->entries[j].key;
            if (snapshots_differ_at(&control->outputs, &trial->outputs, path) &&
                !snapshots_differ_at(&control->outputs, &again->outputs, path))
                return true;
        }
    }
    return false;
}

/* False if the run proves nothing. */
static bool try_without(Verifier *verifier, const Strings *files, Absence__Result *out)
{
    const Trial *trial = trial_run(verifier, &(TrialChange){.absent = *files});
    trial_discard(verifier, trial);
    if (trial->ending == TRIAL_NOT_RUN)
        return false;
    if (!trials_differ(trial, verifier->control)) {
        *out = ABSENCE__RESULT__SAME;
        return true;
    }
    if (trial->ending != TRIAL_SUCCEEDED) {
        *out = ABSENCE__RESULT__FAILS;
        return !verifier->flaky;
    }
    *out = ABSENCE__RESULT__DIFFERS;
    return differs_where_steady(trial, verifier->control, control_repeat(verifier));
}

void absences_try(Verifier *verifier, const Diagnosis *diagnosis)
{
    Arena *arena = verifier->arena;
    Verification *verification = verifier->verification;
    Layout layout = layout_of(arena, verifier->record);
    bool all_same = true;
    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        const Finding *finding = diagnosis->findings[i];
        if (!finding_is(finding, RULE_UNDECLARED_READ))
            continue;
        Strings files = {0};
        add_real_files(&layout, finding, &files);
        Absence *absence = message_new(arena, &absence__descriptor);
        absence->path = finding->path;
        bool proved = files.count && try_without(verifier, &files, &absence->result);
        if (proved)
            ARENA_PUSH(arena, verification->absences, verification->n_absences, absence);
        all_same = all_same && proved && absence->result == ABSENCE__RESULT__SAME;
    }
    if (!all_same)
        conditions_give_up(
            verifier, CONDITION_BIT(CONDITION__LINKS) | CONDITIONS_OF_INPUTS,
            "that takes real files, and the action reads an undeclared file through a link");
}
