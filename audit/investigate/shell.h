/* An interactive shell in place of an action's command. */
#pragma once

#include "audit/frontend.h"
#include "proto/record.pb-c.h"

/* The shell gets the command in its history. `terminal` is the value for TERM, or NULL. */
void shell_replace_command(Arena *arena, const Frontend *frontend, Action *action,
                           const char *terminal);

/* Drops what an interactive bash reads for its own sake, which says nothing about the action. */
void shell_forget_own_files(Trace *trace);
