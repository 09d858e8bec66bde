/*
 * A command and its flags, as tables. The parser, --help, the manual page and the shell
 * completions are all made from them.
 */
#pragma once

#include "audit/frontend.h"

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

typedef struct {
    const char *name;
    const char *synopsis;    /* what follows the name and its flags: "SPEC" */
    const char *summary;     /* one line; NULL hides a command that only Spinney itself runs */
    const char *description; /* lines of at most 80 columns, without a final newline */
    const char *example;     /* command lines */
    const Flag *flags[5];    /* tables, some of which other commands have too */
    bool raw;                /* it parses its own arguments */
    int failure_status;      /* for bad usage, and when Spinney fails; 0 means STATUS_TROUBLE */
    /*
     * `operands` stand before "--" and `trailing` after it; a raw command has only operands.
     * Returns the exit status, or -1 to have the error printed and `failure_status` returned.
     */
    int (*main)(Arena *arena, Strings operands, Strings trailing, Error *error);
} Command;

typedef LIST(const Command *) Commands;

/* table.c: the commands that are not hidden, by name; and any one of them, or NULL. */
Commands commands_listed(Arena *arena);
const Command *command_named(const char *name);

typedef struct {
    Strings operands, trailing;
} Words;

/* Sets the flags' variables. "--flag value" and "--flag=value" may stand anywhere. */
int command_parse(Arena *arena, const Command *command, Strings arguments, Words *out,
                  Error *error);

Flags command_flags(Arena *arena, const Command *command);

/* Empty if the flag takes any value, or none. */
Strings flag_choices(Arena *arena, const Flag *flag);

/* What --help prints. */
const char *help_overview(Arena *arena);
const char *help_command(Arena *arena, const Command *command);
