/*
 * The execroot's links to the workspace's top-level entries.
 *
 * From release 7 Bazel makes them all. With two roots in --package_path it makes only those that
 * the build's packages lie in, and an action without a sandbox would miss the rest, such as .git.
 * An audit that adds a root therefore asks the strategy to make up for that.
 */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"
#include "proto/action.pb-c.h"

/* Makes or withdraws the request, for every build in this output base. */
int top_level_request(Arena *arena, const char *output_base, bool wanted, Error *error);

/* If that was requested, makes the links that the action's execroot lacks. */
int top_level_complete(Arena *arena, const Action *action, Error *error);
