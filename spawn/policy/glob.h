/* The globs of policy files. "**" stands for any number of folders; the rest is as in the shell. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

/* A glob that starts with "**" matches relative and absolute paths alike. */
bool glob_matches(const char *glob, const char *path);
bool globs_match(const char *const *globs, size_t count, const char *path);

/* For a name or a word, in which a slash means nothing. */
bool globs_match_name(const char *const *globs, size_t count, const char *name);

/* A pattern for fnmatch(3) or glob(3) that matches only this text. */
const char *glob_escape(Arena *arena, const char *text);
