/*
 * A copy of the .bazelrc files that is safe for Bazel to give up on.
 *
 * When Bazel rejects one of their lines it never reads the command line, and yet it acts on the
 * options before that line: it sends build events, and writes files. So an override on the command
 * line is not enough. In the copy, each option is followed at once by its override.
 *
 * The copy is only as exact as rc_files.h, and comes after any file that a wrapper adds. So it is
 * for commands whose options hardly matter, and for those that Bazel will reject anyway.
 */
#pragma once

#include "base/error.h"
#include "bazel/client/rc_files.h"

/*
 * Writes the copy beneath `parent`, and gives its path. That is NULL if the files are safe as they
 * are, because no line that Bazel reads first has an option of `overrides`, each a --name=value.
 */
int rc_copy_make(Arena *arena, const RcOptions *rc, const Strings *overrides, const char *parent,
                 const char **out, Error *error);

void rc_copy_remove(Arena *arena, const char *parent);

/* Bazel and its startup options, changed to read `copy` in place of the files, unless it is NULL.
 */
Strings rc_copy_startup(Arena *arena, const Strings *startup, const char *copy);

/* Whether Bazel, started so, rejects a line for `verb`. It runs nothing. */
bool rc_copy_is_rejected(Arena *arena, const Strings *startup, const char *verb,
                         const Strings *overrides);
