#include "tools/cli/running.h"

#include "audit/experiment/experiment.h"
#include "diagnosis/report/print.h"
#include "diagnosis/rules/experiments.h"
#include "spawn/policy/downgrade.h"
#include "tools/cli/console.h"

RunningOptions running;

const Flag running_flags[] = {
    {"--json", "FILE", "Write the diagnosis as JSON", .string = &running.json},
    {"--record", "FILE", "Write the Record", .string = &running.job.record},
    {"--records", "DIR", "The folder of records", .string = &running.job.records},
    {"--fail-on", "error|warning", "Exit with 123 on such a finding, or an incomplete trace",
     .string = &running.job.fail_on},
    {"--keep", NULL, "Keep the sandbox's folder, to inspect it", .on = &running.job.pipeline.keep},
    {"--sandbox-base", "DIR", "Make the sandbox here",
     .string = &running.job.pipeline.sandbox_base},
    {"--tracer", "auto|ebpf|seccomp|none", "How to observe",
     .string = &running.job.pipeline.tracer},
    {"--tracer-socket", "PATH", "Where the tracer service listens",
     .string = &running.job.pipeline.tracer_socket},
    {0},
};

const Flag experiment_flags[] = {
    {"--discover", NULL,
     "Make undeclared files visible, to find all that are missing; discard the outputs",
     .on = &running.discover},
    {"--verify", NULL, "Run it again, to find outputs that vary and to prove each undeclared read",
     .on = &running.verify},
    {0},
};

const Flag policy_flags[] = {
    {"--profile", "NAME",
     "bazel, sealed, hermetic, workspace-write, read-only, unconfined, or your own",
     .string = &running.job.policy.profile},
    {"--policy", "FILE", "Load this policy file after the usual ones",
     .string = &running.job.policy.policy_file},
    {"--writable", "PATH", "Let the command write here", .list = &running.job.policy.writable},
    {"--readable", "PATH", "Show this path, read-only", .list = &running.job.policy.readable},
    {"--hide", "PATH", "Keep the command from opening this path",
     .list = &running.job.policy.hidden},
    {"--tmpfs", "PATH", "Cover this folder with an empty, writable one",
     .list = &running.job.policy.tmpfs},
    {"--bind", "SOURCE[:TARGET]", "Show a host path at another place",
     .list = &running.job.policy.binds},
    {"--toolchain-root", "PATH", "Show this folder, and expect reads of it",
     .list = &running.job.policy.toolchain_roots},
    {"--network", "shared|loopback|none", "The network, whatever the action's tags say",
     .string = &running.job.policy.network},
    {"--default-network", "shared|loopback|none", "The network, unless a tag says otherwise",
     .string = &running.job.policy.default_network},
    {"--stage", "auto|symlink|files|cached-copy|copy",
     "Inputs as links (auto, symlink) or as real files", .string = &running.job.policy.stage},
    {"--backend", "namespaces|landlock", "landlock is weaker, for hosts without user namespaces",
     .string = &running.job.policy.backend},
    {"--fake-hostname", NULL, "Make the host name \"localhost\"",
     .on = &running.job.policy.fake_hostname},
    {"--fake-username", NULL, "Run as the user \"nobody\"",
     .on = &running.job.policy.fake_username},
    {"--pseudoterminal", NULL, "Let the command make terminals",
     .on = &running.job.policy.pseudoterminal},
    {0},
};

Job running_job(Arena *arena)
{
    running.job.thorough = running.json != NULL;
    return (Job){.arena = arena, .frontend = &console_frontend, .options = &running.job};
}

static void tell_verification(Arena *arena, const Verification *verification)
{
    const char *skipped = verification_skip_in_words(arena, verification);
    if (skipped) {
        console_say(arena, "warning: not verified: %s", skipped);
        return;
    }
    FOR_EACH_OF (const UnchangedCondition *unchanged, verification, unchanged)
        console_say(arena, "%s", verification_unchanged_in_words(arena, unchanged));
    if (!verification->n_variations)
        console_say(arena, "verified: it gave the same result when it ran again");
}

static void tell_how_it_ran(const Job *job)
{
    const Record *record = job->record;
    FOR_EACH (const char *downgrade, downgrades_in_words(job->arena, record->confinement))
        console_say(job->arena, "warning: %s", downgrade);
    if (record->outcome->ending == OUTCOME__ENDING__TIMED_OUT)
        console_say(job->arena, "timed out after %g s", record->action->timeout_millis / 1000.0);
    if (running.discover)
        console_say(job->arena, "ran with undeclared files visible, cut off from the host and the "
                                "network, and discarded the outputs");
    Strings omitted = experiments_omitted_in_words(job->arena, record);
    frontend_notice_some(job->frontend, job->arena, "", &omitted);
    if (record->verification)
        tell_verification(job->arena, record->verification);
    else if (running.verify)
        console_say(job->arena, "not verified: it failed");
    if (*record->outcome->failure)
        console_say(job->arena, "%s", record->outcome->failure);
}

void running_tell(const Job *job, const Diagnosis *diagnosis)
{
    Text text = text_new(job->arena);
    tell_how_it_ran(job);
    print_diagnosis(&text, diagnosis, console_wants_colour(STDERR_FILENO));
    console_tell(text.bytes);
    if (job->record->presentation->kept)
        console_say(job->arena, "kept the sandbox: %s", job->record->presentation->sandbox);
}

int running_save(Job *job, Error *error)
{
    if (job_save(job, error) < 0 ||
        console_save_json(job->arena, &job->diagnosis->base, running.json, error) < 0)
        return -1;
    return job_status(job);
}

int running_report(Job *job, Error *error)
{
    running_tell(job, job->diagnosis);
    return running_save(job, error);
}

int running_run(Job *job, Error *error)
{
    if (running.discover && running.verify)
        return error_set(
            error, EINVAL,
            "--verify needs the outputs, which --discover discards; use one at a time");
    if (running.discover)
        return discover_run(job, error) < 0 ? -1 : running_report(job, error);
    if (job_start(job, error) < 0)
        return -1;
    job_finish(job, true);
    ExperimentChoice choice = {
        .try_variables = running.try_variables,
        .prove = running.verify,
        .verify = running.verify,
    };
    experiments_make_for_job(job, &choice);
    return running_report(job, error);
}
