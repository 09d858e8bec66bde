/* Parses a command line by a Command's tables, and describes it for --help. */
#pragma once

#include "base/text.h"
#include "tools/cli/command.h"

/* The flags of all of a command's groups in one table, with offsets within its options. */
const Flag *flags_of(Arena *arena, const Command *command);

/* Whether --help or -h stands before any "--". */
bool flags_ask_for_help(char *const *arguments);

/* Fills in the options and operands. Flags take "--flag value" or "--flag=value", anywhere. */
int flags_parse(Invocation *invocation, char *const *arguments, Error *error);

void help_overview(Text *out, const Command *const *listed);
void help_command(Text *out, const Command *command);
