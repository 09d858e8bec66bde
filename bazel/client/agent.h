/* The Java agent that adds Spinney's strategy to a Bazel server. */
#pragma once

#include "base/text.h"
#include "bazel/client/release.h"

/* Where it lies beneath an installed prefix. */
#define AGENT_JAR "share/spinney/spinney.jar"

/* For an audit, in which "local" too is the strategy, tracing in place. */
#define AGENT_STRATEGY_FLAG "--spawn_strategy=spinney,local"

/* A startup option for the drop-in's releases, in which the agent only pins options. */
#define AGENT_WITHOUT_STRATEGY "--host_jvm_args=-Dspinney.drop_in=true"

/* The jar that is installed with this program. NULL on failure. */
const char *agent_find_jar(Arena *arena, Error *error);

/* The start-up option that loads it. NULL on failure. */
const char *agent_startup_option(Arena *arena, Error *error);

/* Adds that option, and one that makes any agent of the workspace give way to this one. */
int agent_add_for_audit(Arena *arena, Strings *startup, Error *error);

/*
 * When Bazel rejects an option, it reads no further and yet acts on those before it: it sends build
 * events, and writes files. An override at the end of the command line then comes too late. So the
 * next server of this output base lets each of these "--name=value" take only the values listed for
 * it and paths in the output base, and turns any other into the first.
 */
int agent_pin_options(Arena *arena, const char *output_base, const Strings *options, Error *error);

/*
 * Fails, with the way out, unless the strategy knows the release of `bazel`. If that is empty it is
 * the one on PATH, which need not be installed yet.
 */
int agent_admit(Arena *arena, const Strings *bazel, Error *error);

/* Appends the .bazelrc lines that switch the strategy on. */
int agent_lines(Text *lines, Error *error);
