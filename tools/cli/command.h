/*
 * A command and its flags, as tables. The parser, --help, the manual page and the shell
 * completions are all made from them.
 */
#pragma once

#include "base/error.h"
#include "base/string_list.h"

/* Exit statuses of the commands that run none of the user's. Report.Status has the others. */
enum {
    STATUS_FINDINGS = 1,
    STATUS_TROUBLE = 2,
};

typedef struct {
    const char *name;  /* "--json", or "-C"; NULL ends a table */
    const char *value; /* its operand: "FILE", or the only choices: "error|warning"; or NULL */
    const char *help;  /* one line, without a full stop */
    /* Its variable is one of these. A process runs one command, so the variables are static. */
    bool *on;
    const char **string; /* the last one counts */
    Strings *list;
    long *number; /* not negative */
} Flag;

typedef LIST(const Flag *) Flags;
typedef LIST(const struct Command *) Commands;

typedef struct {
    Arena *arena;
    const struct Command *command;
    Commands listed;  /* all that are not hidden, by name */
    Strings operands; /* before "--"; for a raw command, all of its arguments */
    Strings trailing; /* after "--" */
} Invocation;

typedef struct Command {
    const char *name;
    const char *synopsis;    /* what follows the name and its flags: "SPEC" */
    const char *summary;     /* one line; NULL hides a command that only Spinney itself runs */
    const char *description; /* lines of at most 80 columns, without a final newline */
    const char *example;     /* command lines */
    const Flag *flags[5];    /* tables, some of which other commands have too */
    bool raw;                /* it parses its own arguments */
    int failure_status;      /* for bad usage, and when Spinney fails; 0 means STATUS_TROUBLE */
    /* Returns the exit status, or -1 to have the error printed and `failure_status` returned. */
    int (*main)(const Invocation *invocation, Error *error);
} Command;

/* Fails for bad usage, pointing to --help: `return command_misused(invocation, error, "...");` */
int command_misused(const Invocation *invocation, Error *error, const char *complaint);

/* Sets the flags' variables and the operands. "--flag value" and "--flag=value" stand anywhere. */
int command_parse(Invocation *invocation, Strings arguments, Error *error);

Flags command_flags(Arena *arena, const Command *command);

/* Empty if the flag takes any value, or none. */
Strings flag_choices(Arena *arena, const Flag *flag);

/* What --help prints. */
const char *help_overview(Arena *arena, Commands listed);
const char *help_command(Arena *arena, const Command *command);
