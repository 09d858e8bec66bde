#include "audit/job/adopted.h"
#include "tools/cli/policy_flags.h"
#include "tools/cli/running.h"

typedef struct {
    RunningOptions running;
    const char *label, *mnemonic;
} WrapOptions;

static const Flag wrap_flags[] = {
    {"--label", FLAG_STRING, offsetof(WrapOptions, label), "LABEL", "The action's target"},
    {"--mnemonic", FLAG_STRING, offsetof(WrapOptions, mnemonic), "NAME", "The action's kind"},
    {0},
};

static int wrap(const Invocation *invocation, Error *error)
{
    WrapOptions *options = invocation->options;
    JobOptions *how = &options->running.job;
    if (invocation->operands.count || !invocation->trailing.count)
        return command_misused(invocation, error, "wrap takes a command, after --");
    if (!how->record && !how->records)
        return command_misused(invocation, error, "wrap needs --record FILE or --records DIR");

    Job job = running_job(invocation->arena, &options->running);
    if (!(job.action = adopted_action_here(job.arena, &invocation->trailing, error)))
        return -1;
    job.action->label = options->label ?: "";
    job.action->mnemonic = options->mnemonic ?: "";
    how->pipeline.place = PLACE_ADOPTED;
    how->pipeline.directory = job.action->exec_root;
    if (job_start(&job, error) < 0)
        return -1;
    job_finish(&job, true);

    /* A worker caches what a successful action printed, and Bazel shows it in every later build. */
    if (job_status(&job) == 0)
        return running_save(&job, &options->running, error);
    return running_report(&job, &options->running, error);
}

const Command wrap_command = {
    .name = "wrap",
    .synopsis = "-- COMMAND...",
    .summary = "Run a remote worker's action, and write its Record",
    .description =
        "The command wrapper for remote execution. The working directory is the action's\n"
        "input root: all that it holds is declared, and outputs stay in it. Findings are\n"
        "printed only if the action fails. The exit status is that of `spinney run`.",
    .example = "spinney wrap --records /var/lib/spinney/records -- gcc -c a.c -o a.o",
    .groups = {{running_flags, offsetof(WrapOptions, running)},
               {wrap_flags, 0},
               {policy_flags, offsetof(WrapOptions, running.job.policy)}},
    .options_size = sizeof(WrapOptions),
    .failure_status = JOB_SPINNEY_FAILED,
    .main = wrap,
};
