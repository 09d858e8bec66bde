/* Where targets are defined, when Bazel was not asked. */
#pragma once

#include "base/arena.h"
#include "proto/report.pb-c.h"

/*
 * Gives each error and warning that has a label a `build_file`, relative to the workspace. If the
 * workspace is at hand, it looks for the file's true name and for the line that names the target,
 * and fills in the report's Checkout. A target without a BUILD file there then gets none.
 */
void locate_targets(Arena *arena, Report *report, const char *workspace);

/* NULL unless `workspace` is a Bazel workspace on this machine. */
Checkout *locate_checkout(Arena *arena, const char *workspace);
