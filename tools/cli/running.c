#include "tools/cli/running.h"

#include "audit/experiment/discover.h"
#include "audit/experiment/experiment.h"
#include "diagnosis/report/print.h"
#include "diagnosis/rules/experiments.h"
#include "diagnosis/rules/varying.h"
#include "spawn/policy/downgrade.h"
#include "tools/cli/console.h"

#define AT(field) offsetof(RunningOptions, field)

const Flag running_flags[] = {
    {"--json", FLAG_STRING, AT(json), "FILE", "Write the diagnosis as JSON"},
    {"--record", FLAG_STRING, AT(job.record), "FILE", "Write the Record"},
    {"--records", FLAG_STRING, AT(job.records), "DIR", "The folder of records"},
    {"--fail-on", FLAG_CHOICE, AT(job.fail_on), "error|warning",
     "Exit with 123 on such a finding, or an incomplete trace"},
    {"--keep", FLAG_SWITCH, AT(job.pipeline.keep), NULL,
     "Keep the sandbox's folder, to inspect it"},
    {"--sandbox-base", FLAG_STRING, AT(job.pipeline.sandbox_base), "DIR", "Make the sandbox here"},
    {"--tracer", FLAG_CHOICE, AT(job.pipeline.tracer), "auto|ebpf|seccomp|none", "How to observe"},
    {"--tracer-socket", FLAG_STRING, AT(job.pipeline.tracer_socket), "PATH",
     "Where the tracer service listens"},
    {0},
};

const Flag experiment_flags[] = {
    {"--discover", FLAG_SWITCH, AT(discover), NULL,
     "Make undeclared files visible, to find all that are missing; discard the outputs"},
    {"--verify", FLAG_SWITCH, AT(verify), NULL,
     "Run it again, to find outputs that vary and to prove each undeclared read"},
    {0},
};

Job running_job(Arena *arena, RunningOptions *options)
{
    options->job.thorough = options->json != NULL;
    return (Job){.arena = arena, .frontend = &console_frontend, .options = &options->job};
}

static void tell_downgrades(const Job *job)
{
    FOR_EACH (const char *downgrade, downgrades_in_words(job->arena, job->record->confinement))
        console_say(job->arena, "warning: %s", downgrade);
}

static void tell_verification(Arena *arena, const Verification *verification)
{
    const char *skipped = verification_skip_in_words(arena, verification);
    if (skipped) {
        console_say(arena, "warning: not verified: %s", skipped);
        return;
    }
    for (size_t i = 0; i < verification->n_unchanged; i++)
        console_say(arena, "%s",
                    verification_unchanged_in_words(arena, verification->unchanged[i]));
    if (!verification->n_variations)
        console_say(arena, "verified: it gave the same result when it ran again");
}

static void tell_how_it_ran(const Job *job, const RunningOptions *options)
{
    const Record *record = job->record;
    tell_downgrades(job);
    if (record->outcome->ending == OUTCOME__ENDING__TIMED_OUT)
        console_say(job->arena, "timed out after %g s", record->action->timeout_millis / 1000.0);
    if (options->discover)
        console_say(job->arena, "ran with undeclared files visible, cut off from the host and the "
                                "network, and discarded the outputs");
    Strings omitted = experiments_omitted_in_words(job->arena, record);
    frontend_notice_some(job->frontend, job->arena, "", &omitted);
    if (record->verification)
        tell_verification(job->arena, record->verification);
    else if (options->verify)
        console_say(job->arena, "not verified: it failed");
    if (*record->outcome->failure)
        console_say(job->arena, "%s", record->outcome->failure);
}

void running_tell(const Job *job, const RunningOptions *options, const Diagnosis *diagnosis)
{
    Text text = text_new(job->arena);
    tell_how_it_ran(job, options);
    print_diagnosis(&text, diagnosis, console_wants_colour(STDERR_FILENO));
    console_tell(&text);
    if (job->record->presentation->kept)
        console_say(job->arena, "kept the sandbox: %s", job->record->presentation->sandbox);
}

int running_save(Job *job, const RunningOptions *options, Error *error)
{
    if (job_save(job, error) < 0)
        return -1;
    if (options->json &&
        console_save_json(job->arena, &job->diagnosis->base, options->json, error) < 0)
        return -1;
    return job_status(job);
}

int running_report(Job *job, const RunningOptions *options, Error *error)
{
    running_tell(job, options, job->diagnosis);
    return running_save(job, options, error);
}

/* The findings and the status are the wider run's. What is stored is a run as it was declared. */
static int run_discovery(Job *job, const RunningOptions *options, Error *error)
{
    JobOptions unstored = *job->options;
    unstored.record = unstored.records = NULL;
    Job wider = *job;
    wider.options = &unstored;
    if (discover_run(&wider, error) < 0)
        return -1;
    if ((job->options->record || job->options->records) && discover_store(job, &wider, error) < 0)
        return -1;
    int status = running_report(&wider, options, error);
    job->record = wider.record;
    return status;
}

int running_run(Job *job, const RunningOptions *options, Error *error)
{
    if (options->discover && options->verify)
        return error_set(
            error, EINVAL,
            "--verify needs the outputs, which --discover discards; use one at a time");
    if (options->discover)
        return run_discovery(job, options, error);
    if (job_start(job, error) < 0)
        return -1;
    job_finish(job, true);
    ExperimentChoice choice = {
        .try_variables = options->try_variables,
        .prove = options->verify,
        .verify = options->verify,
    };
    experiments_make_for_job(job, &choice);
    return running_report(job, options, error);
}
