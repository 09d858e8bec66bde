#include <stdlib.h>

#include "audit/experiment/replay.h"
#include "tools/cli/console.h"
#include "tools/cli/running.h"
#include "tools/cli/subject_flags.h"

static int shell(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    Job job = running_job(arena);
    const Subject *subject = subject_from_flags(arena, operands, running.job.records, error);
    if (!subject || shell_run(subject, &job, trailing, getenv("TERM"), error) < 0)
        return -1;
    if (!trailing.count && job.diagnosis->verdict == DIAGNOSIS__VERDICT__CLEAN)
        console_say(job.arena, "no findings");
    return running_report(&job, error);
}

const Command shell_command = {
    .name = "shell",
    .synopsis = SUBJECT_SYNOPSIS " [-- COMMAND...]",
    .summary = "Open a shell in one action's sandbox",
    .description = SUBJECT_HELP
    "\n\nThe shell has the action's inputs, environment and mounts, and its command in\n"
    "the history. What you do is traced, and the findings are printed when you leave.\n"
    "A kept sandbox is entered as it is. Any other is made anew, and its outputs are\n"
    "discarded. With COMMAND, that runs in place of the shell.",
    .example = "spinney shell //py:gen\nspinney shell //py:gen -- find . -type l",
    .flags = {subject_flags, running_flags, policy_flags},
    .failure_status = JOB_SPINNEY_FAILED,
    .main = shell,
};
