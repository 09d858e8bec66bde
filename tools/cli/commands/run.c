#include "base/path.h"
#include "proto/action.h"
#include "proto/codec/spec.h"
#include "tools/cli/policy_flags.h"
#include "tools/cli/running.h"

static int run(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    if (invocation->operands.count + invocation->trailing.count != 1)
        return command_misused(invocation, error, "run takes one spec");
    const char *spec = (invocation->operands.items ?: invocation->trailing.items)[0];

    Job job = running_job(arena, invocation->options);
    job.action = spec_read(arena, spec, error);
    if (!job.action || action_settle(arena, job.action, path_parent(arena, spec), error) < 0)
        return -1;
    return running_run(&job, invocation->options, error);
}

const Command run_command = {
    .name = "run",
    .synopsis = "SPEC",
    .summary = "Run one action from its spec, and diagnose it",
    .description =
        "Stages the action's inputs, runs it in a sandbox, moves its outputs into place,\n"
        "and says what it used but did not declare. SPEC is an Action, as binary protobuf\n"
        "or JSON; - is standard input.\n\n"
        "The exit status is the command's own, or 123 if --fail-on was met, 124 after a\n"
        "timeout, 125 if Spinney refused or failed, and 126 or 127 if it could not start.",
    .example = "echo '{\"args\": [\"cat\", \"a.txt\"], \"inputs\": [{\"path\": \"a.txt\"}]}' | "
               "spinney run -",
    .groups = {{running_flags, 0},
               {experiment_flags, 0},
               {policy_flags, offsetof(RunningOptions, job.policy)}},
    .options_size = sizeof(RunningOptions),
    .failure_status = JOB_SPINNEY_FAILED,
    .main = run,
};
