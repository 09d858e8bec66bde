/* A private copy of Bazel's install base, in which Spinney is linux-sandbox. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "base/text.h"

/*
 * Makes the copy in the user's cache folder, or gives one that exists this Spinney. Returns its
 * path, for --install_base, or NULL. `bazel`, which may end in startup options, is asked for its
 * own install base, and so starts a server. Nothing in that base is changed, unless it is such a
 * copy already. `options`, which may be NULL, are for that `bazel info`: it inherits the build
 * lines of the .bazelrc.
 */
const char *install_base_drop_in(Arena *arena, const Strings *bazel, const Strings *options,
                                 Error *error);

/* Appends the .bazelrc lines that select such a copy, and fail a build that does not use it. */
int install_base_lines(const char *base, Text *lines, Error *error);
