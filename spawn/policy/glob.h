/* The globs of policy files. "**" stands for any number of folders; the rest is as in the shell. */
#pragma once

#include "base/string_list.h"

/* A glob that starts with "**" matches relative and absolute paths alike. */
bool glob_matches(const char *glob, const char *path);
bool globs_match(Strings globs, const char *path);

/* For a name or a word, in which a slash means nothing. */
bool globs_match_name(Strings globs, const char *name);

/* A pattern for fnmatch(3) or glob(3) that matches only this text. */
const char *glob_escape(Arena *arena, const char *text);
