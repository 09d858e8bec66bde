/*
 * Folders of the workspace that the user's own Bazel leaves out of `//...`, and the audit's would
 * not. Bazel passes over a link such as `bazel-bin` only if it leads into its own output base, and
 * over a vendor folder only if that is its own --vendor_dir.
 *
 * No option ignores a folder. But Bazel reads the .bazelignore of the first root of --package_path
 * that has one, so an audit adds a root that holds nothing else.
 */
#pragma once

#include "base/error.h"
#include "bazel/client/options.h"

/* The links that the user's builds have left, as paths within the workspace. */
Strings ignored_find_links(Arena *arena, const BazelOptions *rc, const char *workspace);

/* Whether a recursive pattern of the command may lead Bazel to one of some such paths. */
bool ignored_are_reached(Arena *arena, const BazelOptions *rc, const char *workspace,
                         const Strings *paths);

/* Makes the root in `output_base`, and returns the --package_path option. NULL on failure. */
const char *ignored_make_root(Arena *arena, const BazelOptions *rc, const char *workspace,
                              const char *output_base, const Strings *paths, Error *error);
