/*
 * A private stand-in for the user's --vendor_dir.
 *
 * Every Bazel command points that folder's link `bazel-external` at its own output base, and no
 * option prevents it. So an audit gives Bazel a mirror of the folder, in its own output base.
 */
#pragma once

#include "base/error.h"
#include "bazel/client/options.h"

/* The absolute path of the --vendor_dir that is in effect, or NULL. `home` may be NULL. */
const char *vendor_find(Arena *arena, const BazelOptions *rc, const char *workspace,
                        const char *home);

/* Makes the mirror of `folder` anew, and returns its path. NULL on failure. */
const char *vendor_mirror(Arena *arena, const char *folder, const char *output_base, Error *error);
