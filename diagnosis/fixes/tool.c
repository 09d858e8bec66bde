/* Whether a file is for an action's tool to declare, in its runfiles, or for the action itself. */
#include "diagnosis/access.h"
#include "diagnosis/fixes/supply.h"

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
    if (*word == '/' && !layout_exec_path(layout, word)) /* Most programs need no copy. */
        return NULL;
    const char *path = path_normalize(layout->arena, word);
    const char *exec_path = *path == '/' ? layout_exec_path(layout, path) : path;
    return exec_path && *exec_path ? tool_at(layout, exec_path) : NULL;
}

const char *fixes_tool_running(DiagnosisBuilder *builder, int64_t index)
{
    const Trace *trace = builder->record->trace;
    if (record_has_own_runfiles(builder->record))
        return "";
    while (index >= 0 && (size_t)index < trace->n_processes) {
        const Process *process = trace->processes[index];
        const char *tool = tool_named(&builder->layout, process->program);
        if (tool)
            return tool;
        index = process->parent;
    }
    return "";
}

/* Adds each folder above an input, by itself and as "FOLDER\nEXTENSION". */
static void index_input(Arena *arena, Table *places, const char *path)
{
    const char *extension = strrchr(path_name(path), '.') ?: "";
    do {
        path = path_parent(arena, path);
        table_add(arena, places, path);
    } while (table_add(arena, places, arena_printf(arena, "%s\n%s", path, extension)));
}

/* What a tool's runfiles hold, and the action's other inputs. */
typedef struct {
    Table of_tool;
    Table of_action;
} InputPlaces;

static const InputPlaces *places_for(DiagnosisBuilder *builder, const char *tool)
{
    Arena *arena = builder->arena;
    TableEntry *entry = table_insert(arena, &builder->input_places, tool, NULL);
    if (entry->value)
        return entry->value;
    InputPlaces *places = entry->value = ARENA_NEW(arena, InputPlaces);

    const Action *action = builder->record->action;
    const char *main_name = path_name(action->exec_root);
    size_t count;
    Input *const *runfiles = layout_inputs_beneath(
        &builder->layout, arena_printf(arena, "%s" BAZEL_RUNFILES, tool), &count);
    Table in_runfiles = {0};
    FOR_EACH_IN (const Input *runfile, runfiles, count) {
        const char *path = short_path(arena, runfile->path, main_name);
        table_add(arena, &in_runfiles, path);
        index_input(arena, &places->of_tool, path);
    }
    FOR_EACH_OF (const Input *input, action, inputs) {
        const char *path = short_path(arena, input->path, main_name);
        if (!input->tool && !table_find(&in_runfiles, path))
            index_input(arena, &places->of_action, path);
    }
    return places;
}

/*
 * A program leaves the sandbox through the link of some input, and finds what lies near that. So
 * the input that shares the deepest folder with the file decides, and then one of the same type.
 */
static bool is_nearer_to_tool(DiagnosisBuilder *builder, const char *tool, const char *path)
{
    Arena *arena = builder->arena;
    const InputPlaces *places = places_for(builder, tool);
    const char *extension = strrchr(path_name(path), '.');
    do {
        path = path_parent(arena, path);
        const char *typed = extension ? arena_printf(arena, "%s\n%s", path, extension) : path;
        FOR_EACH (const char *key, STRINGS(typed, path)) {
            if (table_find(&places->of_tool, key))
                return true;
            if (table_find(&places->of_action, key))
                return false;
        }
    } while (*path && !string_equal(path, "/"));
    return true;
}

static bool is_argument(DiagnosisBuilder *builder, const char *path)
{
    const Action *action = builder->record->action;
    if (!builder->arguments.count)
        for (size_t i = 1; i < action->n_args; i++)
            table_add(builder->arena, &builder->arguments, action->args[i]);
    return table_find(&builder->arguments, path);
}

const char *fixes_tool_behind(DiagnosisBuilder *builder, const Access *access)
{
    const Record *record = builder->record;
    Layout *layout = &builder->layout;
    if (record_has_own_runfiles(record))
        return "";
    const char *requested = layout_exec_path(layout, access->requested);
    if (requested && exec_path_within_runfiles(requested))
        return tool_at(layout, requested) ?: "";

    Location location = layout_locate(layout, access_path(access));
    const char *tool =
        location.zone == ZONE_TREE ? fixes_tool_running(builder, access->process) : "";
    if (!*tool)
        return "";
    const char *path =
        short_path(builder->arena, location.name, path_name(record->action->exec_root));
    return !is_argument(builder, path) && is_nearer_to_tool(builder, tool, path) ? tool : "";
}

Strings fixes_tools_run(DiagnosisBuilder *builder)
{
    Strings tools = {0};
    if (record_has_own_runfiles(builder->record))
        return tools;
    FOR_EACH_OF (const Process *process, builder->record->trace, processes) {
        const char *tool = process->forked ? NULL : tool_named(&builder->layout, process->program);
        if (tool)
            strings_add(builder->arena, &tools, tool);
    }
    return tools;
}
