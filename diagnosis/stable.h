/* Labels and paths without what is particular to one run or release, for causes and baselines. */
#pragma once

#include "base/arena.h"
#include "proto/diagnosis.pb-c.h"

/* The finding's path, with "*" for a temporary file's name, a process id or an ephemeral port. */
const char *finding_stable_path(Arena *arena, const Finding *finding);

/*
 * A label whose repository has the name that its users write, which outlasts an upgrade of Bazel or
 * of the dependency: "@@zlib~1.3//:z" and "@@zlib+//:z" both give "@zlib//:z". It is not a valid
 * label for Bazel. Text that is no label stays as it is.
 */
const char *stable_label(Arena *arena, const char *label);

/* A path with repositories named in that way, and with "*" for a configuration or a version. */
const char *stable_path(Arena *arena, const char *path);
