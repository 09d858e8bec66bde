#include <stdlib.h>

#include "audit/experiment/replay.h"
#include "audit/investigate/shell.h"
#include "tools/cli/console.h"
#include "tools/cli/policy_flags.h"
#include "tools/cli/running.h"
#include "tools/cli/subject_flags.h"

typedef struct {
    SubjectOptions subject;
    RunningOptions running;
} ShellOptions;

static void welcome(Arena *arena, const Subject *subject, bool has_command)
{
    const char *label = subject->record->action->label;
    console_say(arena, "a shell in the sandbox of %s; leave it to see the findings",
                *label ? label : subject->origin);
    console_say(arena, "%s",
                has_command ? "the action's command is in the history: press Up"
                            : "give --execution-log for the action's command and environment");
}

static int shell(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    ShellOptions *options = invocation->options;
    options->subject.records = options->running.job.records;
    options->running.job.records = NULL;
    Subject subject;
    if (subject_from_flags(invocation, &options->subject, &subject, error) < 0)
        return -1;

    Action *action = subject.record->action;
    bool has_command = action->n_args > 0, interactive = invocation->trailing.count == 0;
    if (interactive) {
        shell_replace_command(arena, &console_frontend, action, getenv("TERM"));
    } else {
        action->args = invocation->trailing.items;
        action->n_args = invocation->trailing.count;
    }
    Job job = running_job(arena, &options->running);
    if (replay_prepare(&subject, &options->running.job, &job, error) < 0)
        return -1;
    action->timeout_millis = 0;
    FOR_EACH_OF (Output *output, action, outputs)
        output->optional = true;
    PipelineOptions *pipeline = &options->running.job.pipeline;
    pipeline->streams = STREAMS_INTERACTIVE;
    if (subject.forest) {
        pipeline->place = PLACE_ADOPTED;
        pipeline->directory = subject.forest;
    }

    if (interactive)
        welcome(arena, &subject, has_command);
    if (job_start(&job, error) < 0)
        return -1;
    if (subject.forest) {
        job.record->presentation->members = subject.record->presentation->members;
        job.record->presentation->n_members = subject.record->presentation->n_members;
    }
    if (interactive)
        shell_forget_own_files(job.record->trace);
    job_finish(&job, false);
    if (interactive && job.diagnosis->verdict == DIAGNOSIS__VERDICT__CLEAN)
        console_say(arena, "no findings");
    return running_report(&job, &options->running, error);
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
    .groups = {{subject_flags, offsetof(ShellOptions, subject)},
               {running_flags, offsetof(ShellOptions, running)},
               {policy_flags, offsetof(ShellOptions, running.job.policy)}},
    .options_size = sizeof(ShellOptions),
    .failure_status = JOB_SPINNEY_FAILED,
    .main = shell,
};
