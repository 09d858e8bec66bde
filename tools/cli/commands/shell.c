#include <stdlib.h>

#include "base/escape.h"
#include "proto/action.h"
#include "tools/cli/console.h"
#include "tools/cli/investigate/rerun.h"
#include "tools/cli/policy_flags.h"

enum {
    LONGEST_VARIABLE = 128 * 1024 - 64 /* the kernel's limit, less a name */
};

typedef struct {
    SubjectOptions subject;
    JobOptions job;
} ShellOptions;

/* Runs before the first prompt, and leaves the action's own environment behind. */
#define FIRST_PROMPT                                                                               \
    "[[ $SPINNEY_COMMAND ]] && history -s -- \"$SPINNEY_COMMAND\";"                                \
    "unset SPINNEY_COMMAND PROMPT_COMMAND HISTFILE; PS1='spinney:\\W\\$ '"

static void become_shell(Arena *arena, Action *action)
{
    static const char *bash[] = {"/bin/bash", "--norc", "--noprofile", "-i"};
    const char *command = escape_command(arena, action->args, action->n_args);
    if (strlen(command) > LONGEST_VARIABLE) {
        console_say(arena, "the command is too long for the history; `spinney explain` shows it");
        command = "";
    }
    action_setenv(arena, action, "SPINNEY_COMMAND", command);
    action_setenv(arena, action, "PROMPT_COMMAND", FIRST_PROMPT);
    action_setenv(arena, action, "HISTFILE", "");
    if (getenv("TERM"))
        action_setenv(arena, action, "TERM", getenv("TERM"));
    action->args = bash;
    action->n_args = COUNT_OF(bash);
}

/* What an interactive bash reads for its own sake says nothing about the action. */
static void forget_shell_files(Trace *trace)
{
    static const char *const own[] = {"terminfo",           "inputrc", "/dev/tty", "/etc/passwd",
                                      "/etc/nsswitch.conf", "/nscd/"};
    size_t kept = 0;
    for (size_t i = 0; i < trace->n_accesses; i++) {
        Access *access = trace->accesses[i];
        bool noise = false;
        for (size_t j = 0; access->process == 0 && j < COUNT_OF(own); j++)
            noise = noise || strstr(access->requested, own[j]);
        if (!noise)
            trace->accesses[kept++] = access;
    }
    trace->n_accesses = kept;
}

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
    options->subject.records = options->job.records;
    options->job.records = NULL;
    Subject subject;
    if (subject_find(invocation, &options->subject, &subject, error) < 0)
        return -1;

    Action *action = subject.record->action;
    bool has_command = action->n_args > 0, interactive = invocation->trailing.count == 0;
    if (interactive) {
        become_shell(arena, action);
    } else {
        action->args = invocation->trailing.items;
        action->n_args = invocation->trailing.count;
    }
    Job job = {.arena = arena, .options = &options->job};
    if (rerun_prepare(&subject, &options->job, &job, error) < 0)
        return -1;
    action->timeout_millis = 0;
    for (size_t i = 0; i < action->n_outputs; i++)
        action->outputs[i]->optional = true;
    PipelineOptions *pipeline = &options->job.pipeline;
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
        forget_shell_files(job.record->trace);
    job_finish(&job, false);
    if (interactive && job.diagnosis->verdict == DIAGNOSIS__VERDICT__CLEAN)
        console_say(arena, "no findings");
    return job_report(&job, error);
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
               {job_flags, offsetof(ShellOptions, job)},
               {policy_flags, offsetof(ShellOptions, job.policy)}},
    .options_size = sizeof(ShellOptions),
    .failure_status = STATUS_SPINNEY_FAILED,
    .main = shell,
};
