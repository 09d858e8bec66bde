/* The Java agent that adds Spinney's strategy to a Bazel server. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* The strategies of a build. "local" takes the actions whose tags forbid a sandbox. */
#define AGENT_STRATEGY_FLAG "--spawn_strategy=spinney,local"

/* The start-up option that loads the jar installed with this program. NULL on failure. */
const char *agent_startup_option(Arena *arena, Error *error);
