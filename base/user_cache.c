#include "base/user_cache.h"

#include <stdlib.h>

const char *user_cache_path(Arena *arena, const char *name, Error *error)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        return arena_printf(arena, "%s/spinney/%s", cache, name);
    if (home && *home == '/')
        return arena_printf(arena, "%s/.cache/spinney/%s", home, name);
    error_describe(error, ENOENT, "neither HOME nor XDG_CACHE_HOME names a folder for its files");
    return NULL;
}
