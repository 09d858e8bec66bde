/* The manual page and the shell completions, made from the commands' tables. */
#pragma once

#include "base/text.h"
#include "tools/cli/command.h"

void manual_page(Text *out, const Command *const *listed);
void manual_bash_completion(Text *out, const Command *const *listed);
void manual_zsh_completion(Text *out, const Command *const *listed);
