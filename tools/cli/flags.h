/* Parses a command line by a Command's tables. */
#pragma once

#include "tools/cli/command.h"

/* Steps through the flags of all of a command's groups. Start with a zeroed cursor. */
typedef struct {
    size_t group, index;
} FlagCursor;

const Flag *flags_next(const Command *command, FlagCursor *cursor);

/* Whether --help or -h stands before any "--". */
bool flags_ask_for_help(char *const *arguments);

/* Fills in the options and operands. Flags take "--flag value" or "--flag=value", anywhere. */
int flags_parse(Invocation *invocation, char *const *arguments, Error *error);
