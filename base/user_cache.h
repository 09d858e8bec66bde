/* Where Spinney keeps a user's files that can be made again. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* `name` in $XDG_CACHE_HOME/spinney or ~/.cache/spinney. It is not made. NULL on failure. */
const char *user_cache_path(Arena *arena, const char *name, Error *error);
