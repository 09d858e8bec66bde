#include "audit/job/job.h"

#include <stdio.h>

#include "audit/job/admission.h"
#include "base/path.h"
#include "diagnosis/report/threshold.h"
#include "diagnosis/survey/survey.h"
#include "proto/store/record_file.h"

int job_start(Job *job, Error *error)
{
    if (admission_decide(job, error) < 0)
        return -1;
    job->pipeline = pipeline_stage(job->arena, job->action, job->policy.confinement,
                                   &job->options->pipeline, error);
    if (!job->pipeline)
        return -1;
    job->record = pipeline_record(job->pipeline);
    if (job->policy.ruling)
        job->record->ruling = job->policy.ruling;
    if (pipeline_run(job->pipeline, error) < 0) {
        pipeline_dispose(job->pipeline, &(Error){0}); /* the first error is the one to tell */
        return -1;
    }
    return 0;
}

void job_collect(Job *job)
{
    const PipelineOptions *options = &job->options->pipeline;
    Outcome *outcome = job->record->outcome;
    Error error;
    if (pipeline_collect(job->pipeline, &error) < 0) {
        outcome->ending = OUTCOME__ENDING__SPINNEY_FAILED;
        outcome->exit_code = JOB_SPINNEY_FAILED;
        outcome->failure = arena_string(job->arena, error.message);
    } else if (options->place == PLACE_ADOPTED) {
        job->output_root = options->directory;
    } else {
        job->output_root = options->output_root ?: job->action->exec_root;
    }
}

void job_dispose(Job *job)
{
    /* The action's result stands, and a later run sweeps up what is left. */
    Error error;
    if (pipeline_dispose(job->pipeline, &error) < 0)
        job_notice(job, "warning: %s", error.message);
}

static void survey_job(Job *job)
{
    const JobOptions *options = job->options;
    SurveyOptions how = {
        .rules = job->policy.rules,
        .output_root = job->output_root,
        .memo = pipeline_memo(job->pipeline),
    };
    survey_action(job->arena, job->record, &how);
    if (options->record || options->records || options->pipeline.keep)
        survey_complete(job->arena, job->record);
}

void job_diagnose(Job *job)
{
    const JobOptions *options = job->options;
    DiagnoseOptions how = {.rules = job->policy.rules};
    if (!job->diagnosis)
        survey_job(job);
    /* The package database is too slow to read for every action. */
    if (options->thorough && options->pipeline.place != PLACE_IN_PLACE) {
        HostFiles files = {0};
        inventory_note(job->arena, &files, job->record);
        how.host = inventory_index(job->arena, inventory_take(job->arena, &files));
        how.unused_inputs = true;
    }
    job->diagnosis = diagnose(job->arena, job->record, &how);
}

void job_finish(Job *job, bool collect)
{
    if (collect)
        job_collect(job);
    job_diagnose(job); /* meanwhile the kernel takes the namespaces down */
    job_dispose(job);
}

int job_save(Job *job, Error *error)
{
    Arena *arena = job->arena;
    const JobOptions *options = job->options;
    const Presentation *presentation = job->record->presentation;
    const char *kept =
        presentation->kept ? path_join(arena, presentation->sandbox, "record") : NULL;
    if (kept && record_write(arena, job->record, kept, error) < 0)
        return -1;
    if (options->records &&
        !(job->record_path = record_store(arena, job->record, options->records, error)))
        return -1;
    if (options->record) {
        if (record_write(arena, job->record, options->record, error) < 0)
            return -1;
        job->record_path = options->record;
    }
    return 0;
}

static const char *path_of_attempt(Arena *arena, const char *path, uint32_t attempt)
{
    int stem = (int)(strlen(path) - strlen(RECORD_SUFFIX));
    return arena_printf(arena, "%.*s.attempt-%u" RECORD_SUFFIX, stem, path, attempt);
}

void attempts_make_way(Arena *arena, const Action *action, const char *folder, uint32_t attempt)
{
    const char *path = record_path(arena, folder, action->label, record_action_key(action));
    if (attempt > 0) {
        rename(path, path_of_attempt(arena, path, attempt)); /* a failure always leaves one */
        return;
    }
    unlink(path);
    for (uint32_t earlier = 1; unlink(path_of_attempt(arena, path, earlier)) == 0; earlier++) {
    }
}

static bool meets_fail_on(const Job *job)
{
    const Diagnosis *diagnosis = job->diagnosis;
    if (diagnosis->verdict != DIAGNOSIS__VERDICT__FINDINGS)
        return diagnosis->verdict == DIAGNOSIS__VERDICT__INCOMPLETE;
    return threshold_is_met(threshold_parse(job->options->fail_on), diagnosis->findings[0]);
}

int job_status(const Job *job)
{
    int status = job->record->outcome->exit_code;
    return status == 0 && job->options->fail_on && meets_fail_on(job) ? JOB_FAIL_ON_MET : status;
}
