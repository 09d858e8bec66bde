#include "diagnosis/knowledge/libraries.h"

#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"

/* The tool that stands for what any program loads. */
#define LOADER_TOOL "dynamic-loader"

/* A repository's link to /usr/bin/java does not make that the workspace's own program. */
static bool is_hosts_program(const Layout *layout, const Access *executable)
{
    const char *path = access_path(executable);
    return path_is_of_system(path) ||
           (layout_zone(layout, path) > ZONE_TREE && !layout_route(layout, executable));
}

static bool runs_declared_code_only(Programs *programs, const Layout *layout, const Access *access)
{
    Executables executables = programs_executables(programs, access->process);
    FOR_EACH (const Access *executable, executables)
        if (is_hosts_program(layout, executable))
            return false;
    return executables.count > 0;
}

/* What a script of the host imports belongs to that script's package, and not to the action. */
static bool runs_hosts_script(Programs *programs, const Layout *layout, const Access *access)
{
    Executables executables = programs_executables(programs, access->process);
    if (executables.count > 1)
        return is_hosts_program(layout, executables.items[0]);
    const Process *process = programs_process(programs->trace, access);
    return process->n_args > 1 && *process->args[1] == '/' &&
           layout_zone(layout, process->args[1]) > ZONE_TREE;
}

/* The deepest of the tool's folders that holds the path decides. */
static const char *within_library_folder(Arena *arena, const Tool *tool, const char *path)
{
    char *folder = arena_string(arena, path);
    for (char *slash; (slash = strrchr(folder, '/')) && slash > folder;) {
        *slash = '\0';
        if (KNOWN_PATH(tool, library_folders, folder))
            return path + (slash - folder) + 1;
    }
    return NULL;
}

static const char *library_of_tool(Arena *arena, const Tool *tool, const char *path)
{
    if (!tool->n_library_folders)
        return NULL;
    path = path_goes_up(path) ? path_normalize(arena, path) : path;
    path = path_of_python_source(arena, path) ?: path;
    const char *within = within_library_folder(arena, tool, path);
    if (!within)
        return NULL;
    const char *entry = arena_bytes(arena, within, strcspn(within, "/"));
    if (tool->n_library_files && !KNOWN_NAME(tool, library_files, entry))
        return NULL;
    return KNOWN_NAME(tool, own_libraries, entry) ? NULL : within;
}

const char *library_read(Programs *programs, const Layout *layout, const Access *access)
{
    Arena *arena = layout->arena;
    const char *path = access->requested;
    if (access->operation != ACCESS__OPERATION__READ || path_beneath(path, "/etc"))
        return NULL;
    if (path_is_shared_library(path) && runs_declared_code_only(programs, layout, access)) {
        const Tool *loader = knowledge_of_program(&programs->knowledge, LOADER_TOOL);
        const char *library = library_of_tool(arena, loader, path);
        if (library)
            return library;
    }
    /* Only the loader asks for a library by its version. Most actions get no further than this. */
    if (strstr(path_name(path), ".so."))
        return NULL;
    const Tool *tool = programs_tool(programs, access->process);
    const char *library = library_of_tool(arena, tool, path);
    if (library && tool->runs_scripts && runs_hosts_script(programs, layout, access))
        return NULL;
    return library;
}
