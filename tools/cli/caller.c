#include "tools/cli/caller.h"

#include <stdlib.h>

#include "base/caller.h"
#include "base/path.h"
#include "tools/cli/environment.h"

void caller_from_environment(Arena *arena)
{
    const char *home = environment_path("HOME");
    caller = (Caller){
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
