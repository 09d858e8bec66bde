/* --verify, and the proof that a finding's file matters, by running the action without it. */
#include "audit/experiment/verify/verifier.h"
#include "diagnosis/access.h"
#include "proto/codec/message.h"

static Verifier verifier_new(RerunSeries *series)
{
    Verification *verification = message_new(series->arena, &verification__descriptor);
    return (Verifier){series->arena, series->record, series, .verification = verification};
}

/* The real files that a finding stands for. A Python source comes with its bytecode. */
static Strings absence_files(const Verifier *verifier, const Finding *finding)
{
    Arena *arena = verifier->arena;
    const Record *record = verifier->record;
    Layout layout = layout_of(arena, record);
    Strings files = {0};
    FOR_EACH_OF (const Touched *touched, record->survey, touched) {
        if (!string_equal(layout_display(&layout, touched_file(touched)), finding->path))
            continue;
        strings_add(arena, &files, touched->path);
        strings_add(arena, &files, touched_file(touched));
    }
    /* A search may end in a folder above the workspace, which the survey passes over. */
    for (size_t i = 0; !files.count && i < record->trace->n_accesses; i++) {
        const char *path = access_path(record->trace->accesses[i]);
        if (*path == '/' && !layout_exec_path(&layout, path) &&
            string_equal(layout_display(&layout, path), finding->path))
            strings_add(arena, &files, path);
    }
    strings_sort_unique(&files);
    return files;
}

/* Whether an output that two controls agree on is different in the rerun. */
static bool differs_where_steady(Verifier *verifier, const Rerun *rerun)
{
    const Snapshot *control = &verifier->control->outputs,
                   *again = &control_repeat(verifier)->outputs;
    FOR_EACH (const char *path, snapshots_differences(verifier->arena, control, &rerun->outputs))
        if (!snapshots_differ_at(control, again, path))
            return true;
    return false;
}

static Absence *absence_new(Arena *arena, const Finding *finding, Absence__Result result)
{
    Absence *absence = message_new(arena, &absence__descriptor);
    absence->path = finding->path;
    absence->result = result;
    return absence;
}

/* Runs the action without a finding's files, once it has a control. NULL if that proves nothing. */
static Absence *absence_try(Verifier *verifier, const Finding *finding)
{
    Arena *arena = verifier->arena;
    Strings files = absence_files(verifier, finding);
    if (!files.count)
        return NULL;
    const Rerun *rerun = verifier_run(verifier, (Change){.absent = files});
    rerun_discard(arena, rerun);
    if (rerun->ending == RERUN_NOT_RUN)
        return NULL;
    if (!reruns_differ(verifier->arena, rerun, verifier->control))
        return absence_new(arena, finding, ABSENCE__RESULT__SAME);
    if (rerun->ending != RERUN_SUCCEEDED)
        return verifier->flaky ? NULL : absence_new(arena, finding, ABSENCE__RESULT__FAILS);
    return differs_where_steady(verifier, rerun)
               ? absence_new(arena, finding, ABSENCE__RESULT__DIFFERS)
               : NULL;
}

static int prove_reads(Verifier *verifier, Error *error)
{
    const Diagnosis *diagnosis = verifier->series->diagnosis;
    Verification *verification = verifier->verification;
    bool all_same = true;
    FOR_EACH_OF (const Finding *finding, diagnosis, findings) {
        if (!finding_is(finding, RULE_UNDECLARED_READ))
            continue;
        if (control_establish(verifier, error) < 0)
            return -1;
        Absence *absence = absence_try(verifier, finding);
        if (absence)
            FIELD_ADD(verifier->arena, verification, absences, absence);
        all_same = all_same && absence && absence->result == ABSENCE__RESULT__SAME;
    }
    if (!all_same)
        conditions_give_up(
            verifier, CONDITION_BIT(CONDITION__LINKS) | CONDITIONS_OF_INPUTS,
            "that takes real files, and the action reads an undeclared file through a link");
    return 0;
}

static int vary_conditions(Verifier *verifier, Error *error)
{
    const RerunSeries *series = verifier->series;
    conditions_choose(verifier);
    if (prove_reads(verifier, error) < 0)
        return -1;
    if (!series->is_test)
        wait_past(series->first.ended);
    verifier->all_changed = verifier_run(verifier, (Change){.changed = verifier->changeable});
    if (!reruns_differ(verifier->arena, &series->first, verifier->all_changed) && !verifier->flaky)
        return 0;
    if (control_establish(verifier, error) < 0)
        return -1;
    isolate_conditions(verifier);
    return 0;
}

Verification *verify_record(RerunSeries *series)
{
    Verifier verifier = verifier_new(series);
    Obstacle obstacle = rerun_obstacle(series->record, series->diagnosis);
    if (!obstacle.detail)
        obstacle = conditions_obstacle(series->arena, series->record);
    Error error;
    if (!obstacle.detail &&
        (rerun_series_open(series, &error) < 0 || vary_conditions(&verifier, &error) < 0))
        obstacle = (Obstacle){VERIFICATION__SKIP__NOT_REPEATABLE,
                              arena_string(series->arena, error.message)};

    Verification *verification = verifier.verification;
    verification->runs = series->runs;
    if (obstacle.detail) {
        verification->skip = obstacle.kind;
        verification->skip_detail = obstacle.detail;
        verification->n_unchanged = 0;
    }
    return verification;
}

static bool awaits_proof(const Finding *finding)
{
    return finding_is(finding, RULE_CONFIG_DISCOVERY) && finding->level == FINDING__LEVEL__WARNING;
}

bool verify_has_settings_to_prove(const Diagnosis *diagnosis)
{
    FOR_EACH_OF (const Finding *finding, diagnosis, findings)
        if (awaits_proof(finding))
            return true;
    return false;
}

/* Usually no such file matters, and then one run without them all gives the first run's result. */
static bool none_matters(Verifier *verifier, const Diagnosis *diagnosis)
{
    Change change = {0};
    FOR_EACH_OF (const Finding *finding, diagnosis, findings) {
        if (!awaits_proof(finding))
            continue;
        Strings files = absence_files(verifier, finding);
        if (!files.count)
            return false;
        strings_add_all(verifier->arena, &change.absent, files);
    }
    return !reruns_differ(verifier->arena, &verifier->series->first,
                          verifier_run(verifier, change));
}

int verify_prove_settings(RerunSeries *series, Experiment *experiment, Error *error)
{
    if (rerun_series_open(series, error) < 0)
        return -1;
    Verifier verifier = verifier_new(series);
    const Diagnosis *diagnosis = series->diagnosis;
    bool all_same = none_matters(&verifier, diagnosis);
    if (!all_same) {
        conditions_choose(&verifier);
        verifier.pins_path = false; /* a search from another execroot would end elsewhere */
        if (control_establish(&verifier, error) < 0)
            return -1;
    }
    int result = 0;
    FOR_EACH_OF (const Finding *finding, diagnosis, findings) {
        if (!awaits_proof(finding))
            continue;
        Absence *absence = all_same ? absence_new(verifier.arena, finding, ABSENCE__RESULT__SAME)
                                    : absence_try(&verifier, finding);
        if (absence)
            FIELD_ADD(verifier.arena, experiment, absences, absence);
        else
            result = error_set(error, 0, "its result varies by itself, with or without %s",
                               finding->path);
    }
    return result;
}
