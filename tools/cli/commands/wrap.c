#include "forest/scan.h"
#include "proto/action.h"
#include "proto/message.h"
#include "tools/cli/job.h"
#include "tools/cli/policy_flags.h"

typedef struct {
    JobOptions job;
    const char *label, *mnemonic;
} WrapOptions;

static const Flag wrap_flags[] = {
    {"--label", FLAG_STRING, offsetof(WrapOptions, label), "LABEL", "The action's target"},
    {"--mnemonic", FLAG_STRING, offsetof(WrapOptions, mnemonic), "NAME", "The action's kind"},
    {0},
};

/* Whatever the input root holds before the command starts is declared. */
static Action *action_here(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    const WrapOptions *options = invocation->options;
    Action *action = message_new(arena, &action__descriptor);
    action->label = options->label ?: "";
    action->mnemonic = options->mnemonic ?: "";
    action->args = invocation->trailing.items;
    action->n_args = invocation->trailing.count;
    action_inherit_environment(arena, action);

    Inputs inputs = {0};
    if (action_settle(arena, action, "", error) < 0 ||
        scan_forest(arena, action->exec_root, &inputs, error) < 0)
        return NULL;
    /* An empty folder is there for outputs to go into. */
    for (size_t i = 0; i < inputs.count; i++)
        if (!inputs.items[i]->directory)
            ARENA_PUSH(arena, action->inputs, action->n_inputs, inputs.items[i]);
    return action;
}

static int wrap(const Invocation *invocation, Error *error)
{
    JobOptions *options = &((WrapOptions *)invocation->options)->job;
    if (invocation->operands.count || !invocation->trailing.count)
        return command_misused(invocation, error, "wrap takes a command, after --");
    if (!options->record && !options->records)
        return command_misused(invocation, error, "wrap needs --record FILE or --records DIR");

    Job job = {.arena = invocation->arena, .options = options};
    if (!(job.action = action_here(invocation, error)))
        return -1;
    options->pipeline.place = PLACE_ADOPTED;
    options->pipeline.directory = job.action->exec_root;
    if (job_start(&job, error) < 0)
        return -1;
    job_finish(&job, true);

    /* A worker caches what a successful action printed, and Bazel shows it in every later build. */
    if (job_status(&job) == 0)
        return job_save(&job, error);
    return job_report(&job, error);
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
    .groups = {{job_flags, offsetof(WrapOptions, job)},
               {wrap_flags, 0},
               {policy_flags, offsetof(WrapOptions, job.policy)}},
    .options_size = sizeof(WrapOptions),
    .failure_status = STATUS_SPINNEY_FAILED,
    .main = wrap,
};
