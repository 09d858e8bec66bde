#include "audit/job/actions.h"
#include "tools/cli/running.h"

static int run(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    Strings specs = strings_concat(arena, operands, trailing);
    if (specs.count != 1)
        return error_misused(error, "run takes one spec");
    Job job = running_job(arena);
    job.action = action_of_spec(arena, specs.items[0], error);
    return job.action ? running_run(&job, error) : -1;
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
    .flags = {running_flags, experiment_flags, policy_flags},
    .failure_status = JOB_SPINNEY_FAILED,
    .main = run,
};
