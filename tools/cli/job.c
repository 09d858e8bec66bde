#include "tools/cli/job.h"

#include "base/path.h"
#include "diagnosis/print.h"
#include "diagnosis/survey.h"
#include "proto/downgrades.h"
#include "proto/record_file.h"
#include "tools/cli/console.h"
#include "tools/cli/discover.h"
#include "tools/cli/policy_flags.h"

#define AT(field) offsetof(JobOptions, field)

const Flag job_flags[] = {
    {"--json", FLAG_STRING, AT(json), "FILE", "Write the diagnosis as JSON"},
    {"--record", FLAG_STRING, AT(record), "FILE", "Write the Record"},
    {"--records", FLAG_STRING, AT(records), "DIR", "The folder of records"},
    {"--fail-on", FLAG_CHOICE, AT(fail_on), "error|warning",
     "Exit with 123 on such a finding, or an incomplete trace"},
    {"--keep", FLAG_SWITCH, AT(pipeline.keep), NULL, "Keep the sandbox's folder, to inspect it"},
    {"--sandbox-base", FLAG_STRING, AT(pipeline.sandbox_base), "DIR", "Make the sandbox here"},
    {"--tracer", FLAG_CHOICE, AT(pipeline.tracer), "auto|ebpf|seccomp|none", "How to observe"},
    {"--tracer-socket", FLAG_STRING, AT(pipeline.tracer_socket), "PATH",
     "Where the tracer service listens"},
    {0},
};

const Flag job_discover_flags[] = {
    {"--discover", FLAG_SWITCH, AT(discover), NULL,
     "Make undeclared files visible, to find all that are missing; discard the outputs"},
    {0},
};

int job_start(Job *job, Error *error)
{
    const JobOptions *options = job->options;
    const char *in_place =
        options->pipeline.place == PLACE_IN_PLACE ? options->pipeline.directory : NULL;
    if (!job->policy.confinement &&
        policy_admit(job->arena, &options->policy, job->action, in_place, &job->policy, error) < 0)
        return -1;

    job->pipeline =
        pipeline_stage(job->arena, job->action, job->policy.confinement, &options->pipeline, error);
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

static void note_failure(Job *job, const Error *error)
{
    Outcome *outcome = job->record->outcome;
    outcome->ending = OUTCOME__ENDING__SPINNEY_FAILED;
    outcome->exit_code = STATUS_SPINNEY_FAILED;
    outcome->failure = arena_string(job->arena, error->message);
}

/* The package database is too slow to read for every action, so only --json pays for it. */
static void diagnose_job(Job *job)
{
    const JobOptions *options = job->options;
    DiagnoseOptions how = {.rules = job->policy.rules};
    survey_take(job->arena, job->record,
                options->record || options->records || options->pipeline.keep);
    if (options->json && options->pipeline.place != PLACE_IN_PLACE) {
        HostFiles files = {0};
        inventory_note(job->arena, &files, job->record);
        how.host = inventory_index(job->arena, inventory_take(job->arena, &files));
        how.unused_inputs = true;
    }
    job->diagnosis = diagnose(job->arena, job->record, &how);
}

void job_finish(Job *job, bool collect)
{
    Error error;
    if (collect && pipeline_collect(job->pipeline, &error) < 0)
        note_failure(job, &error);
    /* The action's result stands, and a later run sweeps up what is left. */
    if (pipeline_dispose(job->pipeline, &error) < 0)
        console_say(job->arena, "warning: %s", error.message);
    diagnose_job(job);
}

int job_save(Job *job, Error *error)
{
    Arena *arena = job->arena;
    const JobOptions *options = job->options;
    const Presentation *presentation = job->record->presentation;
    if (presentation->kept &&
        record_write(arena, job->record, path_join(arena, presentation->sandbox, "record"), error) <
            0)
        return -1;
    if (options->records &&
        !(job->record_path = record_store(arena, job->record, options->records, error)))
        return -1;
    if (options->record) {
        if (record_write(arena, job->record, options->record, error) < 0)
            return -1;
        job->record_path = options->record;
    }
    return options->json ? console_save_json(arena, &job->diagnosis->base, options->json, error)
                         : 0;
}

static bool meets_fail_on(const Job *job)
{
    const Diagnosis *diagnosis = job->diagnosis;
    if (diagnosis->verdict != DIAGNOSIS__VERDICT__FINDINGS)
        return diagnosis->verdict == DIAGNOSIS__VERDICT__INCOMPLETE;
    return string_equal(job->options->fail_on, "warning") ||
           diagnosis->findings[0]->level == FINDING__LEVEL__ERROR;
}

int job_status(const Job *job)
{
    int status = job->record->outcome->exit_code;
    return status == 0 && job->options->fail_on && meets_fail_on(job) ? STATUS_FAIL_ON : status;
}

void job_tell_downgrades(const Job *job)
{
    Strings downgrades = downgrades_in_words(job->arena, job->record->confinement);
    for (size_t i = 0; i < downgrades.count; i++)
        console_say(job->arena, "warning: %s", downgrades.items[i]);
}

static void tell_how_it_ran(const Job *job)
{
    const Record *record = job->record;
    job_tell_downgrades(job);
    if (record->outcome->ending == OUTCOME__ENDING__TIMED_OUT)
        console_say(job->arena, "timed out after %g s", record->action->timeout_millis / 1000.0);
    if (job->options->discover)
        console_say(job->arena, "ran with undeclared files visible, and discarded the outputs");
    if (*record->outcome->failure)
        console_say(job->arena, "%s", record->outcome->failure);
}

void job_tell(const Job *job, const Diagnosis *diagnosis)
{
    Text text = text_new(job->arena);
    tell_how_it_ran(job);
    print_diagnosis(&text, diagnosis, console_wants_colour(STDERR_FILENO));
    console_tell(&text);
    if (job->record->presentation->kept)
        console_say(job->arena, "kept the sandbox: %s", job->record->presentation->sandbox);
}

int job_report(Job *job, Error *error)
{
    job_tell(job, job->diagnosis);
    return job_save(job, error) < 0 ? -1 : job_status(job);
}

int job_run(Job *job, Error *error)
{
    if (job->options->discover)
        return discover_run(job, error) < 0 ? -1 : job_report(job, error);
    if (job_start(job, error) < 0)
        return -1;
    job_finish(job, true);
    return job_report(job, error);
}
