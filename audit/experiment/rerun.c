#include "audit/experiment/rerun.h"

#include <fcntl.h>
#include <sys/param.h>

#include "audit/experiment/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/rules/experiments.h"
#include "diagnosis/survey/survey.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "spawn/policy/drop_in.h"

enum {
    MILLION = 1000 * 1000,
    LEAST_TIMEOUT_MILLIS = 20 * 1000,
    /* A run that failed early does not show how long the whole action takes. */
    LEAST_TIMEOUT_AFTER_FAILURE_MILLIS = 300 * 1000,
    MOST_SLOWDOWN = 10,
};

Obstacle rerun_obstacle_of_settings(const Action *action, const Confinement *confinement)
{
    if (confinement->host == CONFINEMENT__HOST__WRITABLE)
        return (Obstacle){VERIFICATION__SKIP__NO_SANDBOX, ""};
    if (confinement->backend != CONFINEMENT__BACKEND__NAMESPACES)
        return (Obstacle){VERIFICATION__SKIP__NOT_REPEATABLE,
                          "without namespaces, a rerun cannot be cut off from the host"};
    if (confinement->network == CONFINEMENT__NETWORK__SHARED &&
        action_has_tag(action, "requires-network"))
        return (Obstacle){VERIFICATION__SKIP__USES_NETWORK, "requires-network"};
    return (Obstacle){0};
}

/* Build without the Bytes leaves in the remote cache what other actions have made. */
static bool lacks_generated_input(const Action *action)
{
    SCOPED_FD int root = open(action->exec_root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    FOR_EACH_OF (const Input *input, action, inputs) {
        const char *source = input_source(input);
        if (source && input->digest && path_beneath(source, BAZEL_OUT) &&
            faccessat(root, source, F_OK, 0) < 0)
            return true;
    }
    return false;
}

Obstacle rerun_obstacle(const Record *record, const Diagnosis *diagnosis)
{
    const PresentationTraits *traits = presentation_traits(record->presentation);
    if (!traits->declares_inputs || traits->shares_exec_root)
        return (Obstacle){VERIFICATION__SKIP__NO_SANDBOX, ""};
    if (record->remote && lacks_generated_input(record->action))
        return (Obstacle){VERIFICATION__SKIP__NOT_REPEATABLE,
                          "it ran remotely, and its inputs were not downloaded; pass "
                          "--remote_download_outputs=all"};
    Obstacle obstacle = rerun_obstacle_of_settings(record->action, record->confinement);
    if (obstacle.detail || record->confinement->network != CONFINEMENT__NETWORK__SHARED)
        return obstacle;
    FOR_EACH_OF (const Finding *finding, diagnosis, findings)
        if (finding_is(finding, RULE_NETWORK_ACCESS))
            return (Obstacle){VERIFICATION__SKIP__USES_NETWORK, finding->path};
    return obstacle;
}

const char *obstacle_in_words(Arena *arena, Obstacle obstacle)
{
    return verification_skip_in_words(
        arena, &(Verification){.skip = obstacle.kind, .skip_detail = obstacle.detail});
}

Confinement *rerun_confinement(Arena *arena, const Record *record)
{
    if (!presentation_traits(record->presentation)->adopted)
        return message_copy(arena, &record->confinement->base);
    Settings anew =
        drop_in_settings_anew(arena, record->confinement, record->presentation->sandbox);
    return settings_confine(&anew);
}

static Action *copy_action(Arena *arena, const Record *record)
{
    Action *action = message_copy(arena, &record->action->base);
    const Presentation *presentation = record->presentation;
    if (!presentation_traits(presentation)->adopted)
        return action;
    /* A log does not say which outputs are folders, but Bazel had made those in its forest. */
    Table folders = {0};
    FOR_EACH_OF (const Input *member, presentation, members)
        table_add(arena, &folders, member->path);
    FOR_EACH_OF (Output *output, action, outputs)
        output->directory |= table_find(&folders, output->path) != NULL;
    return action;
}

static uint64_t timeout_of(const Record *record)
{
    uint64_t least =
        record_succeeded(record) ? LEAST_TIMEOUT_MILLIS : LEAST_TIMEOUT_AFTER_FAILURE_MILLIS;
    uint64_t patience = least + MOST_SLOWDOWN * record->timings->run_micros / 1000;
    uint64_t own = record->action->timeout_millis;
    if (!record_is_test(record) || !own)
        return patience;
    return record_succeeded(record) ? MAX(own, patience) : own;
}

Job rerun_job(const RerunSeries *series)
{
    Arena *arena = series->arena;
    Job job = {
        .arena = arena,
        .options = ARENA_NEW(arena, JobOptions),
        .action = copy_action(arena, series->record),
        .policy = {.confinement = rerun_confinement(arena, series->record),
                   .rules = (Rules *)series->options->rules},
    };
    job.options->pipeline = (PipelineOptions){
        .isolated = true,
        .sandbox_base = series->options->sandbox_base,
        .tracer = series->options->tracer,
        .silent = true,
        .grace_millis = -1,
    };
    job.action->timeout_millis = timeout_of(series->record);
    return job;
}

static RerunEnding ending_of(const Record *record)
{
    if (record->outcome->ending == OUTCOME__ENDING__TIMED_OUT)
        return RERUN_TIMED_OUT;
    return record_succeeded(record) ? RERUN_SUCCEEDED : RERUN_FAILED;
}

RerunSeries rerun_series_new(Arena *arena, Record *record, const RerunOptions *options)
{
    int64_t start = record->start_unix_micros;
    int64_t end = start + record->timings->stage_micros + record->timings->run_micros;
    return (RerunSeries){
        .arena = arena,
        .record = record,
        .options = options,
        .scratch = SANDBOX_FOLDER_NONE,
        .is_test = record_is_test(record),
        .first = {.ending = ending_of(record),
                  .output = "",
                  .started = start / MILLION,
                  .ended = end / MILLION},
    };
}

int rerun_series_open(RerunSeries *series, Error *error)
{
    Arena *arena = series->arena;
    const Record *record = series->record;
    const RerunOptions *options = series->options;
    Strings changed = survey_changed_inputs(arena, record);
    if (changed.count)
        return error_set(error, ESTALE, "its input %s has changed since", changed.items[0]);
    if (sandbox_folder_make(arena, record->action, options->sandbox_base, false, &series->scratch,
                            error) < 0)
        return -1;
    if (series->is_test || !record_succeeded(record))
        return 0;
    return snapshot_take(arena, record->action, options->outputs ?: record->action->exec_root,
                         &series->first.outputs, error);
}

void rerun_series_close(RerunSeries *series)
{
    /* A later run sweeps up what is left. */
    sandbox_folder_dispose(series->arena, &series->scratch, &(Error){0});
}

typedef struct {
    const RerunSeries *series;
    RerunChanger *change;
    const void *context;
    const char *folder; /* for the outputs */
    const char *log;    /* for what a failed command printed */
} RerunTask;

static int keep_results(const RerunTask *task, Job *job, Error *error)
{
    const ProtobufCBinaryData *tail = &job->record->outcome->output_tail;
    if (tail->len)
        return file_write_atomically(job->arena, task->log, tail->data, tail->len, error);
    if (!record_succeeded(job->record) || task->series->is_test)
        return 0;
    return pipeline_collect(job->pipeline, error);
}

/* Runs in a child, and returns a RerunEnding. */
static int run_task(Arena *arena, void *context, Error *error)
{
    const RerunTask *task = context;
    Job job = rerun_job(task->series);
    job.options->pipeline.output_root = task->folder;
    job.options->pipeline.tracer = "none";
    if (folder_make(arena, task->folder, 0700, error) < 0 ||
        task->change(task->context, &job, error) < 0 || job_start(&job, error) < 0)
        return -1;
    int result = keep_results(task, &job, error);
    job_dispose(&job);
    return result < 0 ? -1 : (int)ending_of(job.record);
}

Rerun *rerun_series_run(RerunSeries *series, RerunChanger *change, const void *context)
{
    Arena *arena = series->arena;
    const char *folder = arena_printf(arena, "%s/%u", series->scratch.path, series->runs + 1);
    RerunTask task = {series, change, context, folder, arena_printf(arena, "%s.log", folder)};
    Rerun *rerun = ARENA_NEW(arena, Rerun);
    rerun->outputs.root = folder;
    rerun->started = clock_wall_micros() / MILLION;
    Error error;
    Child child;
    int result = child_start(arena, run_task, &task, &child, &error);
    if (result == 0)
        result = child_finish(&child, &error);
    rerun->ended = clock_wall_micros() / MILLION;
    series->runs += result >= 0;
    if (result == RERUN_SUCCEEDED && !series->is_test)
        result = snapshot_take(arena, series->record->action, folder, &rerun->outputs, &error);
    rerun->ending = result < 0 ? RERUN_NOT_RUN : (RerunEnding)result;
    rerun->obstacle = result < 0 ? arena_string(arena, error.message) : NULL;
    rerun->output = file_text(arena, task.log) ?: "";
    return rerun;
}

void rerun_discard(Arena *arena, const Rerun *rerun)
{
    /* What is left goes with the scratch folder. */
    folder_remove_path(arena, rerun->outputs.root, &(Error){0});
}

bool reruns_differ(Arena *arena, const Rerun *a, const Rerun *b)
{
    return (a->ending == RERUN_SUCCEEDED) != (b->ending == RERUN_SUCCEEDED) ||
           snapshots_differences(arena, &a->outputs, &b->outputs).count;
}
