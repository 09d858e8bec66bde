#include "bazel/names/exec_root.h"

#include "base/path.h"

const char *exec_root_base(Arena *arena, const char *exec_root)
{
    const char *parent = path_parent(arena, exec_root);
    return string_equal(path_name(parent), BAZEL_EXEC_ROOTS) ? path_parent(arena, parent) : NULL;
}

const char *exec_root_holding(Arena *arena, const char *path)
{
    for (; *path && !string_equal(path, "/"); path = path_parent(arena, path))
        if (exec_root_base(arena, path))
            return path;
    return NULL;
}

const char *exec_path_within_configuration(const char *path)
{
    const char *rest = string_after(path, BAZEL_OUT "/");
    if (!rest)
        return NULL;
    const char *slash = strchr(rest, '/');
    if (!slash)
        return rest;
    const char *in_root = string_after(slash, "/bin/") ?: string_after(slash, "/genfiles/");
    return in_root ?: slash + 1;
}

const char *exec_path_mapped(Arena *arena, const char *path)
{
    const char *rest = string_after(path, BAZEL_OUT "/");
    rest = rest ? strchr(rest, '/') : NULL;
    return rest ? arena_printf(arena, BAZEL_OUT "/cfg%s", rest) : path;
}

const char *exec_path_of_repository(Arena *arena, const char *repository)
{
    return path_join(arena, BAZEL_EXTERNAL, repository);
}

const char *exec_path_within_runfiles(const char *path)
{
    const char *mark = strstr(path, BAZEL_RUNFILES "/");
    return mark ? mark + strlen(BAZEL_RUNFILES "/") : NULL;
}

bool exec_path_describes_runfiles(const char *path)
{
    static const char *const suffixes[] = {"/_repo_mapping", ".repo_mapping", ".runfiles_manifest"};
    return string_ends_with_any(path, STRINGS_IN(suffixes));
}
