/* What `spinney why` prints. Users' bytes are escaped. */
#pragma once

#include "base/string_list.h"
#include "base/text.h"
#include "proto/why.pb-c.h"

/* The first causes of the whole build. */
void print_why(Text *out, const Why *why);

/* For each action that the patterns name, the chain back to its first causes. */
void print_why_chains(Text *out, const Why *why, const Strings *patterns);
