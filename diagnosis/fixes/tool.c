/* Whether a file is the affair of an action's tool, or of the action itself. */
#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/fixes/graph.h"
#include "proto/action.h"

/* The executable that an exec path is, or in whose runfiles it lies. NULL if it has no runfiles. */
static const char *tool_at(Layout *layout, const char *exec_path)
{
    Arena *arena = layout->arena;
    const char *mark = strstr(exec_path, BAZEL_RUNFILES "/");
    const char *tool = mark ? arena_bytes(arena, exec_path, mark - exec_path) : exec_path;
    size_t count = 0;
    layout_inputs_beneath(layout, arena_printf(arena, "%s" BAZEL_RUNFILES, tool), &count);
    return count ? tool : NULL;
}

static const char *tool_named(Layout *layout, const char *word)
{
    const char *path = path_normalize(layout->arena, word);
    const char *exec_path = *path == '/' ? layout_exec_path(layout, path) : path;
    return exec_path && *exec_path ? tool_at(layout, exec_path) : NULL;
}

/* The innermost tool among a process and its ancestors, or NULL. */
static const char *tool_running(Layout *layout, int64_t index)
{
    const Trace *trace = layout->record->trace;
    while (index >= 0 && (size_t)index < trace->n_processes) {
        const Process *process = trace->processes[index];
        const char *tool = tool_named(layout, process->program);
        if (tool)
            return tool;
        index = process->parent;
    }
    return NULL;
}

/* How many folders from the top two paths have in common, doubled, and one more for their type. */
static size_t kinship(const char *a, const char *b)
{
    size_t score = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        if (a[i] == '/')
            score += 2;
    const char *extension = strrchr(path_name(a), '.');
    return score + (extension && string_ends_with(b, extension) ? 1 : 0);
}

/* A program leaves the sandbox through the link of some input, and finds what lies near that. */
static bool is_nearer_to_tool(const Layout *layout, const char *tool, const char *path)
{
    Arena *arena = layout->arena;
    const Action *action = layout->record->action;
    const char *runfiles = arena_printf(arena, "%s" BAZEL_RUNFILES, tool);
    const char *main_name = path_name(action->exec_root);
    Table of_tool = {0};
    size_t tool_kinship = 0;
    for (size_t i = 0; i < action->n_inputs; i++) {
        if (!path_beneath(action->inputs[i]->path, runfiles))
            continue;
        const char *input = short_path(arena, action->inputs[i]->path, main_name);
        table_add(arena, &of_tool, input);
        size_t score = kinship(path, input);
        tool_kinship = score > tool_kinship ? score : tool_kinship;
    }
    for (size_t i = 0; i < action->n_inputs; i++) {
        const char *input = short_path(arena, action->inputs[i]->path, main_name);
        if (!action->inputs[i]->tool && !table_find(&of_tool, input) &&
            kinship(path, input) > tool_kinship)
            return false;
    }
    return true;
}

static bool is_argument(const Action *action, const char *path)
{
    for (size_t i = 1; i < action->n_args; i++)
        if (string_equal(action->args[i], path))
            return true;
    return false;
}

const char *fixes_tool_behind(Arena *arena, const Record *record, const Access *access)
{
    /* A test has one runfiles folder, which is its own. */
    if (action_getenv(record->action, "TEST_SRCDIR"))
        return "";
    Layout layout = layout_of(arena, record);
    const char *requested = layout_exec_path(&layout, access->requested);
    if (requested && exec_path_within_runfiles(requested))
        return tool_at(&layout, requested) ?: "";

    Location location = layout_locate(&layout, access_path(access));
    const char *tool = location.zone == ZONE_TREE ? tool_running(&layout, access->process) : NULL;
    if (!tool)
        return "";
    const char *path = short_path(arena, location.name, path_name(record->action->exec_root));
    if (is_argument(record->action, path))
        return "";
    return is_nearer_to_tool(&layout, tool, path) ? tool : "";
}
