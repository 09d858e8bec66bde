#include "audit/experiment/experiment.h"

#include "audit/experiment/kinds.h"
#include "audit/stop_signals.h"
#include "base/caller.h"
#include "diagnosis/access.h"
#include "diagnosis/rules/experiments.h"
#include "proto/codec/message.h"

enum {
    SIGNAL_STATUS_BASE = 128,
    NOTICEABLE_MICROS = 2 * 1000 * 1000,
};

typedef int ExperimentMain(RerunSeries *series, Experiment *experiment, Error *error);

/* Each experiment copies `blank`. Its diagnosis waits, as most Records call for no experiment. */
static RerunSeries *diagnosed(RerunSeries *blank)
{
    if (!blank->diagnosis)
        blank->diagnosis = diagnose(blank->arena, blank->record,
                                    &(DiagnoseOptions){.rules = blank->options->rules});
    return blank;
}

static void make(RerunSeries *blank, Experiment__Kind kind, ExperimentMain *main)
{
    Arena *arena = blank->arena;
    Record *record = blank->record;
    if (experiments_find(record, kind))
        return;
    SCOPED(rerun_series_close) RerunSeries series = *diagnosed(blank);
    Experiment *experiment = message_new(arena, &experiment__descriptor);
    experiment->kind = kind;
    const char *obstacle = obstacle_in_words(arena, rerun_obstacle(record, series.diagnosis));
    if (!obstacle && record->outcome->ending == OUTCOME__ENDING__TIMED_OUT)
        obstacle = "it timed out, and would do so again";
    Error error;
    if (!obstacle && main(&series, experiment, &error) < 0)
        obstacle = arena_string(arena, error.message);
    experiment->obstacle = obstacle ?: "";
    experiment->runs = series.runs;
    FIELD_ADD(arena, record, experiments, experiment);
}

/* Whether discovery has explained the failure, or met an obstacle that would only recur. */
static bool discovery_ends_search(const Record *record)
{
    const Experiment *discovery = experiments_find(record, EXPERIMENT__KIND__DISCOVERY);
    return (discovery && *discovery->obstacle) ||
           (record->discovery && record_succeeded(record->discovery));
}

/* Whether somebody stopped the action, as with Ctrl-C, so that there is no failure to explain. */
static bool was_stopped(const Record *record)
{
    sigset_t signals = stop_signals();
    return record->outcome->ending == OUTCOME__ENDING__SIGNALLED &&
           sigismember(&signals, record->outcome->command_exit_code - SIGNAL_STATUS_BASE) == 1;
}

static bool make_chosen(RerunSeries *blank, const ExperimentChoice *choice)
{
    Record *record = blank->record;
    if (record->action->fetch || was_stopped(record))
        return false;
    size_t before = record->n_experiments;
    bool succeeded = record_succeeded(record);
    if (!record->discovery && (choice->discover_all || (choice->discover_failed && !succeeded)))
        make(blank, EXPERIMENT__KIND__DISCOVERY, discover_recorded);
    if (choice->try_variables && !succeeded && caller.variables && !discovery_ends_search(record))
        make(blank, EXPERIMENT__KIND__ENVIRONMENT, variables_find_needed);
    if (choice->prove && succeeded && verify_has_settings_to_prove(diagnosed(blank)->diagnosis))
        make(blank, EXPERIMENT__KIND__PROOF, verify_prove_settings);
    if (choice->verify && succeeded && action_supports_workers(record->action))
        make(blank, EXPERIMENT__KIND__WORKER, live_worker_find_kept);
    if (!choice->verify || !succeeded || record->verification)
        return record->n_experiments > before;
    SCOPED(rerun_series_close) RerunSeries series = *diagnosed(blank);
    record->verification = verify_record(&series);
    return true;
}

bool experiments_make(Arena *arena, Record *record, const ExperimentChoice *choice,
                      const RerunOptions *options)
{
    RerunSeries blank = rerun_series_new(arena, record, options);
    return make_chosen(&blank, choice);
}

void experiments_make_for_job(Job *job, const ExperimentChoice *choice)
{
    if (job->record->outcome->ending == OUTCOME__ENDING__SPINNEY_FAILED)
        return;
    if (choice->try_variables && !record_succeeded(job->record) && !was_stopped(job->record) &&
        job->record->timings->run_micros > NOTICEABLE_MICROS)
        job_notice(job, "looking for a variable that it lacks");
    RerunOptions options = {
        .rules = job->policy.rules,
        .sandbox_base = job->options->pipeline.sandbox_base,
        .outputs = job->output_root,
    };
    RerunSeries blank = rerun_series_new(job->arena, job->record, &options);
    blank.diagnosis = job->diagnosis;
    if (make_chosen(&blank, choice))
        job_diagnose(job);
}
