/*
 * The set-up that a team checks in: the agent and the helper in a folder of the workspace, laid out
 * as an installed prefix is, and the lines of the .bazelrc that load them by a relative path.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/text.h"

#define CHECKED_IN_FOLDER "tools/spinney"

typedef struct {
    bool upgraded;             /* the .bazelrc already loaded an agent */
    const char *helper_sha256; /* in hex */
} CheckedIn;

/*
 * Writes the set-up of this very program and its jar, in place of any earlier one. With a `url`,
 * the helper is not copied, and each machine downloads it from there.
 */
int checked_in_write(Arena *arena, const char *workspace, const char *url, CheckedIn *out,
                     Error *error);

/*
 * Appends the .bazelrc `old` to `out`, changed to load `agent`. If it loads an agent of Spinney's
 * already, only that path changes, and the result is true. Otherwise our lines come first, so that
 * any of the team's own override them.
 */
bool checked_in_edit_rc(const Text *old, const char *agent, Text *out);
