/* The Java agent that adds Spinney's strategy to a Bazel server. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"
#include "bazel/client/release.h"

/* For an audit, in which "local" too is the strategy, tracing in place. */
#define AGENT_STRATEGY_FLAG "--spawn_strategy=spinney,local"

/* The start-up option that loads the jar installed with this program. NULL on failure. */
const char *agent_startup_option(Arena *arena, Error *error);

/* Fails, with the way out, unless the strategy knows this release. */
int agent_admit(Arena *arena, const BazelRelease *release, Error *error);

/* Appends the .bazelrc lines that switch the strategy on. */
int agent_lines(Text *lines, Error *error);
