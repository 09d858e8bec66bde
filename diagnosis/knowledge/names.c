#include "diagnosis/knowledge/names.h"

#include <ctype.h>

#include "base/path.h"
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
    exec_path = path_without_configuration(exec_path);
    const char *within = exec_path_within_external(exec_path);
    return within ? arena_bytes(arena, exec_path, strchrnul(within, '/') - exec_path) : NULL;
}

bool path_is_repository(Arena *arena, const char *exec_path)
{
    const char *repository = path_repository(arena, exec_path);
    return repository && string_equal(repository, exec_path);
}

const char *path_without_ups(const char *path)
{
    while (string_after(path, "../"))
        path += strlen("../");
    return path;
}

const char *path_without_configuration(const char *exec_path)
{
    return exec_path_within_configuration(exec_path) ?: exec_path;
}

size_t path_parent_length(const char *path)
{
    return (strrchr(path, '/') ?: path) - path;
}

void paths_add_upwards(Arena *arena, Table *set, const char *path)
{
    while (table_add(arena, set, path))
        path = path_parent(arena, path);
}
