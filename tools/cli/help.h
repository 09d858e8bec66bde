/* What --help prints. */
#pragma once

#include "base/text.h"
#include "tools/cli/command.h"

void help_overview(Text *out, const Command *const *listed);
void help_command(Text *out, const Command *command);
