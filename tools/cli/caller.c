#include "tools/cli/caller.h"

#include <stdlib.h>

#include "base/caller.h"
#include "base/path.h"

/* The value of a variable if it is an absolute path, or else NULL. */
static const char *environment_path(const char *name)
{
    const char *value = getenv(name);
    return value && *value == '/' ? value : NULL;
}

void caller_from_environment(Arena *arena)
{
    const char *home = environment_path("HOME");
    caller = (Caller){
        .user = getenv("USER"),
        .home = home,
        .config_folder = home ? path_join(arena, home, ".config") : NULL,
        .cache_folder = home ? path_join(arena, home, ".cache") : NULL,
        .temporary_folder = environment_path("TMPDIR"),
        .layer_cache = environment_path("SPINNEY_CACHE"),
        .layer_cache_mib = getenv("SPINNEY_CACHE_MIB"),
        .tracer_socket = getenv("SPINNEY_TRACER_SOCKET"),
        .dpkg_database = getenv("DPKG_ADMINDIR"),
        .search_path = getenv("PATH"),
        .variables = (const char *const *)environ,
    };
    caller.config_folder = environment_path("XDG_CONFIG_HOME") ?: caller.config_folder;
    caller.cache_folder = environment_path("XDG_CACHE_HOME") ?: caller.cache_folder;
}
