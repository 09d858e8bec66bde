/* A private copy of Bazel's install base, in which Spinney is linux-sandbox. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "base/text.h"

/* The install base of `bazel`, a command that may end in startup options. NULL on failure. */
const char *install_base_ask(Arena *arena, const Strings *bazel, Error *error);

/*
 * Makes the copy of `original` in the user's cache folder, or gives one that exists this Spinney.
 * Returns its path, for --install_base, or NULL. Nothing in the original is changed, unless it is
 * such a copy already.
 */
const char *install_base_drop_in(Arena *arena, const char *original, Error *error);

/*
 * Appends the .bazelrc lines that select such a copy. Their `import` stops Bazel if the copy is
 * gone, and fails any action that Bazel's own linux-sandbox would run untraced.
 */
int install_base_lines(const char *base, Text *lines, Error *error);
