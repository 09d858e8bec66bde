/* A shell, or any other command, in an action's sandbox. */
#include "audit/experiment/replay.h"
#include "base/escape.h"
#include "proto/action.h"

enum {
    LONGEST_VARIABLE = 128 * 1024 - 64 /* the kernel's limit, less a name */
};

/* Runs before the first prompt, and leaves the action's own environment behind. */
#define FIRST_PROMPT                                                                               \
    "[[ $SPINNEY_COMMAND ]] && history -s -- \"$SPINNEY_COMMAND\";"                                \
    "unset SPINNEY_COMMAND PROMPT_COMMAND HISTFILE; PS1='spinney:\\W\\$ '"

/* The shell gets the action's command in its history. */
static void replace_with_shell(const Job *job, Action *action, const char *terminal)
{
    Arena *arena = job->arena;
    static const char *bash[] = {"/bin/bash", "--norc", "--noprofile", "-i"};
    const char *command = escape_command(arena, STRINGS_OF(action, args));
    if (strlen(command) > LONGEST_VARIABLE) {
        job_notice(job, "the command is too long for the history; `spinney explain` shows it");
        command = "";
    }
    action_setenv(arena, action, "SPINNEY_COMMAND", command);
    action_setenv(arena, action, "PROMPT_COMMAND", FIRST_PROMPT);
    action_setenv(arena, action, "HISTFILE", "");
    if (terminal)
        action_setenv(arena, action, "TERM", terminal);
    action->args = bash;
    action->n_args = COUNT_OF(bash);
}

static void welcome(const Job *job, const Subject *subject, bool has_command)
{
    const char *label = job->action->label;
    job_notice(job, "a shell in the sandbox of %s; leave it to see the findings",
               *label ? label : subject->origin);
    job_notice(job, "%s",
               has_command ? "the action's command is in the history: press Up"
                           : "give --execution-log for the action's command and environment");
}

/* What an interactive bash reads for its own sake says nothing about the action. */
static bool is_for_the_shell(const Access *access)
{
    FOR_EACH (const char *name, STRINGS("terminfo", "inputrc", "/dev/tty", "/etc/passwd",
                                        "/etc/nsswitch.conf", "/nscd/"))
        if (access->process == 0 && strstr(access->requested, name))
            return true;
    return false;
}

static void forget_own_files(Trace *trace)
{
    size_t kept = 0;
    FOR_EACH_OF (Access *access, trace, accesses)
        if (!is_for_the_shell(access))
            trace->accesses[kept++] = access;
    trace->n_accesses = kept;
}

int shell_run(const Subject *subject, Job *job, Strings command, const char *terminal, Error *error)
{
    Action *action = subject->record->action;
    bool has_command = action->n_args > 0, interactive = command.count == 0;
    if (interactive)
        replace_with_shell(job, action, terminal);
    else
        FIELD_SET(action, args, command);
    if (replay_prepare(subject, job, error) < 0)
        return -1;
    action->timeout_millis = 0;
    FOR_EACH_OF (Output *output, action, outputs)
        output->optional = true;
    PipelineOptions *pipeline = &job->options->pipeline;
    pipeline->streams = STREAMS_INTERACTIVE;
    if (subject->forest) {
        pipeline->place = PLACE_ADOPTED;
        pipeline->directory = subject->forest;
    }

    if (interactive)
        welcome(job, subject, has_command);
    if (job_start(job, error) < 0)
        return -1;
    if (subject->forest) {
        job->record->presentation->members = subject->record->presentation->members;
        job->record->presentation->n_members = subject->record->presentation->n_members;
    }
    if (interactive)
        forget_own_files(job->record->trace);
    job_finish(job, false);
    return 0;
}
