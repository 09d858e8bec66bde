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

typedef enum {
    FLAG_SWITCH, /* bool */
    FLAG_STRING, /* const char *; the last one counts */
    FLAG_CHOICE, /* const char *, one of the words in `value`: "error|warning" */
    FLAG_LIST,   /* Strings */
    FLAG_NUMBER, /* long, not negative */
} FlagKind;

typedef struct {
    const char *name; /* "--json", or "-C"; NULL ends a table */
    FlagKind kind;
    size_t offset;     /* of its variable, in the group's structure */
    const char *value; /* its operand in help: "FILE"; NULL for a switch */
    const char *help;  /* one line, without a full stop */
} Flag;

/* A table of flags, and where its structure lies within a command's options. */
typedef struct {
    const Flag *flags;
    size_t offset;
} FlagGroup;

typedef struct {
    Arena *arena;
    const struct Command *command;
    const struct Command *const *listed; /* all commands that are not hidden, by name; then NULL */
    void *options;                       /* zeroed, then filled in from the flags */
    Strings operands;                    /* before "--"; for a raw command, all of its arguments */
    Strings trailing;                    /* after "--" */
} Invocation;

typedef struct Command {
    const char *name;
    const char *synopsis;    /* what follows the name and its flags: "SPEC" */
    const char *summary;     /* one line; NULL hides a command that only Spinney itself runs */
    const char *description; /* lines of at most 80 columns, without a final newline */
    const char *example;     /* command lines */
    FlagGroup groups[5];
    size_t options_size;
    bool raw;           /* it parses its own arguments */
    int failure_status; /* for bad usage, and when Spinney fails; 0 means STATUS_TROUBLE */
    /* Returns the exit status, or -1 to have the error printed and `failure_status` returned. */
    int (*main)(const Invocation *invocation, Error *error);
} Command;

/* Fails for bad usage, pointing to --help: `return command_misused(invocation, error, "...");` */
int command_misused(const Invocation *invocation, Error *error, const char *complaint);
