/* The manual page and the shell completions, made from the commands' tables. */
#pragma once

#include "base/text.h"

void manual_page(Text *out);
void manual_bash_completion(Text *out);
void manual_zsh_completion(Text *out);
