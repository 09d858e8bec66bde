#include "diagnosis/knowledge/names.h"

#include <ctype.h>

#include "base/path.h"
#include "base/string_list.h"
#include "bazel/names/exec_root.h"

bool path_is_in_pycache(const char *path)
{
    return strstr(path, "/__pycache__/") || string_equal(path_name(path), "__pycache__") ||
           string_after(path, "__pycache__/");
}

const char *path_of_python_source(Arena *arena, const char *path)
{
    if (!string_ends_with(path, ".pyc"))
        return NULL;
    const char *folder = path_parent(arena, path), *name = path_name(path);
    const char *end = strrchr(name, '.');
    if (string_equal(path_name(folder), "__pycache__")) {
        folder = path_parent(arena, folder);
        /* The source's name may have dots, and so may the interpreter's tag. */
        end = strstr(name, ".cpython-") ?: strchr(name, '.');
    }
    return path_join(arena, folder, arena_printf(arena, "%.*s.py", (int)(end - name), name));
}

bool path_is_shared_library(const char *path)
{
    const char *version = strstr(path_name(path), ".so.");
    return string_ends_with(path, ".so") || (version && isdigit((unsigned char)version[4]));
}

bool name_suggests_settings(const char *name)
{
    static const char *const suffixes[] = {".json", ".toml", ".yaml",   ".yml",       ".ini",
                                           ".cfg",  ".conf", ".config", ".config.js", "rc"};
    return *name == '.' || string_ends_with_any(name, suffixes, COUNT_OF(suffixes));
}

const char *name_stem(Arena *arena, const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && dot > name ? arena_bytes(arena, name, dot - name) : name;
}

bool path_goes_up(const char *path)
{
    for (const char *dot = path; (dot = strchr(dot, '.')); dot++)
        if (dot[1] == '.' && (dot == path || dot[-1] == '/') && (!dot[2] || dot[2] == '/'))
            return true;
    return false;
}

bool path_ends_with(const char *path, const char *end)
{
    if (!*end || !string_ends_with(path, end))
        return false;
    size_t before = strlen(path) - strlen(end);
    return before == 0 || path[before - 1] == '/';
}

const char *path_repository(Arena *arena, const char *exec_path)
{
    exec_path = exec_path_within_configuration(exec_path) ?: exec_path;
    const char *within = exec_path_within_external(exec_path);
    return within ? arena_bytes(arena, exec_path, strchrnul(within, '/') - exec_path) : NULL;
}
