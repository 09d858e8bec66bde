#include "audit/remote/wrap.h"

#include "audit/job/actions.h"
#include "tools/cli/console.h"
#include "tools/cli/process.h"
#include "tools/cli/running.h"

static const char *label = "", *mnemonic = "";

static const Flag wrap_flags[] = {
    {"--label", "LABEL", "The action's target", .string = &label},
    {"--mnemonic", "NAME", "The action's kind", .string = &mnemonic},
    {0},
};

/* The eBPF tracer needs a sandbox too. A toolchain root only changes what is a finding. */
static bool asks_for_sandbox(const JobOptions *how)
{
    PolicyFlags flags = how->policy;
    flags.toolchain_roots = (Strings){0};
    return flags.policy_file || policy_flags_ask_for_settings(&flags) || how->pipeline.keep ||
           string_equal(how->pipeline.tracer ?: "", "ebpf");
}

static int run_in_sandbox(Job *job, Error *error)
{
    job->options->pipeline.place = PLACE_ADOPTED;
    job->options->pipeline.directory = job->action->exec_root;
    if (job_start(job, error) < 0)
        return -1;
    job_finish(job, true);
    wrap_describe_host(job);
    return 0;
}

/* Without an Action the command runs all the same, and `error` says why there is no Record. */
static int run_traced(Job *job, const Strings *command, Error *error)
{
    TraceOnlyOptions how = {.tracer = job->options->pipeline.tracer, .keeps_tail = true};
    TraceOnlyRun run;
    Error failure;
    if (trace_only_run(job->arena, command, &how, &run, &failure) < 0) {
        *error = failure;
        return -1;
    }
    if (!job->options->fail_on)
        out_of_memory_status = run.outcome->exit_code;
    if (job->action)
        wrap_conclude(job, &run, error);
    return run.outcome->exit_code;
}

static int wrap(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    const JobOptions *how = &running.job;
    if (operands.count || !trailing.count)
        return error_misused(error, "wrap takes a command, after --");
    if (!how->record && !how->records)
        return error_misused(error, "wrap needs --record FILE or --records DIR");

    Job job = running_job(arena);
    bool confines = asks_for_sandbox(how);
    if ((job.action = action_of_input_root(job.arena, trailing, error))) {
        job.action->label = label;
        job.action->mnemonic = mnemonic;
    } else if (confines) {
        return -1;
    }
    int status = confines ? run_in_sandbox(&job, error) : run_traced(&job, &trailing, error);
    if (status < 0 || (!job.record && how->fail_on))
        return -1;

    /* A worker caches what a successful action printed, and Bazel shows it in every later build. */
    if (job.record && (status = job_status(&job)) != 0)
        running_tell(&job, job.diagnosis);
    if (!job.record || running_save(&job, error) < 0)
        console_say(job.arena, "warning: this action's Record is lost: %s", error->message);
    return status;
}

const Command wrap_command = {
    .name = "wrap",
    .synopsis = "-- COMMAND...",
    .summary = "Run a remote worker's action, and write its Record",
    .description =
        "The command wrapper for remote execution. The working directory is the action's\n"
        "input root: all that it holds is declared, and outputs stay in it. The command is\n"
        "only traced, unless a flag such as --profile asks for a sandbox. Findings are\n"
        "printed only if the action fails. The exit status is that of `spinney run`.",
    .example = "spinney wrap --records /var/lib/spinney/records -- gcc -c a.c -o a.o",
    .flags = {running_flags, wrap_flags, policy_flags},
    .failure_status = JOB_SPINNEY_FAILED,
    .main = wrap,
};
