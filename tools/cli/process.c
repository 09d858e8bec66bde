#include "tools/cli/process.h"

#include <stdlib.h>

#include "base/caller.h"
#include "base/file.h"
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

int out_of_memory_status = 1;

void out_of_memory(void)
{
    static const char message[] = "spinney: out of memory\n";
    fd_write_all(STDERR_FILENO, message, sizeof(message) - 1);
    _exit(out_of_memory_status);
}

void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size), *__wrap_realloc(void *memory, size_t size);

static void *checked(void *memory, size_t size)
{
    if (!memory && size)
        out_of_memory();
    return memory;
}

void *__wrap_malloc(size_t size)
{
    return checked(__real_malloc(size), size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return checked(__real_calloc(count, size), count && size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return checked(__real_realloc(memory, size), size);
}
