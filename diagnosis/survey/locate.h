/* Where targets are defined, when Bazel was not asked. */
#pragma once

#include "base/arena.h"
#include "proto/report.pb-c.h"

/*
 * Gives each error and warning that has a label a `build_file`, relative to the workspace. If the
 * workspace is at hand, it looks for the file's true name and for the line that names the target.
 */
void locate_targets(Arena *arena, Report *report, const char *workspace);
