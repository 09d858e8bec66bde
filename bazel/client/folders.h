/* Where Bazel keeps things, found without asking it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "proto/action.pb-c.h"

/* `name` in $XDG_CACHE_HOME/spinney or ~/.cache/spinney. It is not made. NULL on failure. */
const char *user_cache_path(Arena *arena, const char *name, Error *error);

/* The same for the entry that belongs to `path` in one folder of that cache. */
const char *user_cache_entry(Arena *arena, const char *folder, const char *path, Error *error);

/* The execroot of the workspace that holds the working directory, or NULL if none is found. */
const char *bazel_find_exec_root(Arena *arena);

/* Sets the three folders of an Action from its execroot. */
void bazel_locate_action(Arena *arena, const char *exec_root, Action *action);

/* Where the strategy and the drop-in keep Records, unless told otherwise. */
const char *bazel_records_folder(Arena *arena, const Action *action);
