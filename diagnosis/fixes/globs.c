/* An action that lists a folder also wants the next file that is added there, so it gets a glob. */
#include "diagnosis/access.h"
#include "diagnosis/fixes/candidate.h"

static const char *short_path_of(DiagnosisBuilder *builder, const Access *access)
{
    const char *name = layout_locate(&builder->layout, access_path(access)).name;
    return short_path(builder->arena, name, path_name(builder->record->action->exec_root));
}

/* The short paths of the folders that were listed, other than to import Python from them. */
static Table listed_folders(DiagnosisBuilder *builder)
{
    Arena *arena = builder->arena;
    const Trace *trace = builder->record->trace;
    Table imported = {0};
    FOR_EACH_OF (const Access *access, trace, accesses) {
        if (!access_found(access) || !string_ends_with(access->requested, ".py"))
            continue;
        const char *folder = short_path_of(builder, access);
        do
            folder = path_parent(arena, folder);
        while (table_add(arena, &imported, folder));
    }
    Table listed = {0};
    FOR_EACH_OF (const Access *access, trace, accesses) {
        if (!access_listed(access))
            continue;
        const char *folder = short_path_of(builder, access);
        if (!table_find(&imported, folder) ||
            !programs_tool(builder->programs, access->process)->python_finder)
            table_add(arena, &listed, folder);
    }
    return listed;
}

static const char *outermost_listed(Arena *arena, Table *listed, const char *file)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Label label;
    if (!label_parse(&scratch, file, &label) || *label.repository)
        return "";
    TableEntry *outermost = NULL;
    const char *name = label.name;
    do {
        name = path_parent(&scratch, name);
        const char *path = *name ? path_join(&scratch, label.package, name) : label.package;
        TableEntry *folder = table_find(listed, path);
        /* A walk of the whole package is no reason to take all of it. */
        if (!folder || (!*name && outermost))
            break;
        outermost = folder;
        label.name = *name ? name : ".";
    } while (*name);
    if (outermost && !outermost->value)
        outermost->value = (void *)label_format(arena, &label);
    return outermost ? outermost->value : "";
}

void globs_note_listings(DiagnosisBuilder *builder)
{
    const Diagnosis *diagnosis = builder->diagnosis;
    Table listed = {0};
    bool has_looked = false;
    FOR_EACH_OF (Finding *finding, diagnosis, findings) {
        if (finding->need == FINDING__NEED__NONE || *finding->listed_folder)
            continue;
        if (!has_looked)
            listed = listed_folders(builder);
        has_looked = true;
        if (listed.count)
            finding->listed_folder = outermost_listed(builder->arena, &listed, finding->file_label);
    }
}

/* The files of a folder that have one extension. */
typedef struct {
    Strings needed;
    bool is_nested;    /* some of those lie in a folder beneath */
    bool has_stranger; /* there is also one that the action does not use */
    bool has_nested_stranger;
} FileGroup;

static Table group_files(TargetGraph *graph, const char *folder)
{
    Arena *arena = graph->arena;
    const char *root = path_normalize(arena, label_path(arena, folder));
    bool is_package = string_equal(label_name(folder), ".");
    Table groups = {0};
    FOR_EACH_OF (const SearchedFile *file, graph->index->facts, searched_files) {
        if (!file->is_in_listed_folder || !graph_are_neighbours(graph, file->label, folder))
            continue;
        const char *path = label_path(arena, file->label);
        const char *name = *root ? path_beneath(path, root) : path;
        bool is_nested = name && strchr(name, '/');
        if (!name || (is_nested && is_package))
            continue;
        /* Bazel's "*.txt" does not match a hidden file, although its "*" does. */
        const char *extension = *path_name(name) == '.' ? NULL : strrchr(path_name(name), '.');
        FileGroup *group = table_obtain(arena, &groups, extension ?: "", sizeof(FileGroup));
        if (table_find(&graph->needed, path)) {
            strings_add(arena, &group->needed, path);
            group->is_nested |= is_nested;
        } else if (!graph_reaches_any(graph, graph->target, graph_all_listers(graph, path))) {
            *(is_nested ? &group->has_nested_stranger : &group->has_stranger) = true;
        }
    }
    return groups;
}

static void add_pattern(Arena *arena, FolderGlob *glob, const char *folder, const char *pattern)
{
    strings_add(arena, &glob->patterns, path_normalize(arena, path_join(arena, folder, pattern)));
}

const FolderGlob *glob_for_folder(TargetGraph *graph, const char *folder)
{
    Arena *arena = graph->arena;
    const char *name = label_name(folder);
    Table groups = group_files(graph, folder);
    bool takes_all = !string_equal(name, ".") && (groups.count > 1 || table_find(&groups, ""));
    FOR_EACH_ENTRY (entry, &groups) {
        const FileGroup *group = entry->value;
        takes_all = takes_all && !group->has_stranger && !group->has_nested_stranger;
    }

    FolderGlob *glob = ARENA_NEW(arena, FolderGlob);
    if (takes_all)
        add_pattern(arena, glob, name, "**");
    FOR_EACH (const char *extension, table_sorted_keys(arena, &groups)) {
        const FileGroup *group = table_get(&groups, extension);
        bool fits = *extension && group->needed.count && !group->has_stranger &&
                    !(group->is_nested && group->has_nested_stranger);
        if (fits && !takes_all)
            add_pattern(arena, glob, name,
                        arena_printf(arena, "%s*%s", group->is_nested ? "**/" : "", extension));
        if (fits || takes_all)
            table_add_all(arena, &glob->files, group->needed);
    }
    if (glob->files.count < 2)
        *glob = (FolderGlob){0};
    return glob;
}
