#include "audit/investigate/shell.h"

#include "base/escape.h"
#include "proto/action.h"

enum {
    LONGEST_VARIABLE = 128 * 1024 - 64 /* the kernel's limit, less a name */
};

/* Runs before the first prompt, and leaves the action's own environment behind. */
#define FIRST_PROMPT                                                                               \
    "[[ $SPINNEY_COMMAND ]] && history -s -- \"$SPINNEY_COMMAND\";"                                \
    "unset SPINNEY_COMMAND PROMPT_COMMAND HISTFILE; PS1='spinney:\\W\\$ '"

void shell_replace_command(Arena *arena, const Frontend *frontend, Action *action,
                           const char *terminal)
{
    static const char *bash[] = {"/bin/bash", "--norc", "--noprofile", "-i"};
    const char *command = escape_command(arena, action->args, action->n_args);
    if (strlen(command) > LONGEST_VARIABLE) {
        frontend_notice(frontend, arena,
                        "the command is too long for the history; `spinney explain` shows it");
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

void shell_forget_own_files(Trace *trace)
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
