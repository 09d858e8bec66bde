/* A private copy of Bazel's install base, in which Spinney is linux-sandbox. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/*
 * Makes the copy in the user's cache folder, or gives one that exists this Spinney, and appends the
 * .bazelrc lines that select it. `original` is what `bazel info install_base` says. Nothing in it
 * is changed, unless it is such a copy already.
 */
int install_base_prepare(Arena *arena, const char *original, Text *lines, Error *error);
