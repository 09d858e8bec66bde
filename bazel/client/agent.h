/* The Java agent that adds Spinney's strategy to a Bazel server. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/string_list.h"

/* The strategies of a build. "local" takes the actions whose tags forbid a sandbox. */
#define AGENT_STRATEGY_FLAG "--spawn_strategy=spinney,local"

/* The start-up option that loads the jar installed with this program. NULL on failure. */
const char *agent_startup_option(Arena *arena, Error *error);

/*
 * Fails if `bazel`, which may end in options, cannot be run or says that it is of a release that
 * the agent would refuse. One that does not say is left to the agent. Returns its answer, or NULL.
 */
const char *agent_check_bazel(Arena *arena, const Strings *bazel, Error *error);
