/* Which release of Bazel a command runs, and what Spinney can do with it. */
#pragma once

#include "base/error.h"
#include "bazel/client/command.h"

typedef struct {
    const char *name; /* "8.7.0", as Bazel says it; "" if it does not say */
    int major, minor; /* 0 if it does not say */
    bool rolling;     /* "9.0.0-pre.20250101.1": on the way to `major`, with an API of its own */
} BazelRelease;

typedef enum {
    BAZEL_ROUTE_STRATEGY,
    BAZEL_ROUTE_DROP_IN,
} BazelRoute;

/* From a name such as "8.7.0" or "7.4.0rc2". Any other text is a release that does not say. */
BazelRelease bazel_release_parse(Arena *arena, const char *name);

/*
 * Asks `bazel`, a command that may end in startup options. No server is started or stopped. Fails
 * if the command cannot be run, or is no Bazel.
 */
int bazel_release_ask(Arena *arena, const Strings *bazel, BazelRelease *out, Error *error);

bool bazel_release_is_at_least(const BazelRelease *release, int major, int minor);

/* The strategy where it is known to work, and otherwise the drop-in. */
BazelRoute bazel_release_route(const BazelRelease *release);

/* The releases that the strategy knows, for a message: "7.1 to 9". */
const char *bazel_release_range(Arena *arena);

/* The flag for the best execution log that it writes, such as "--execution_log_compact_file". */
const char *bazel_release_log_flag(const BazelRelease *release);
