/* From a target's unused inputs to the entries of `deps` and `data` that its author wrote. */
#include "diagnosis/fixes/graph.h"

/* Sets of short paths. */
typedef struct {
    TargetGraph graph;
    Table used; /* with the folders above them, which outputs may be */
    Table unused;
    Strings used_outputs; /* those of `used` that are generated, by whom is not known */
} UsageIndex;

/* Runfiles have the main repository under a name that is not known here, so both are tried. */
static Strings short_paths(Arena *arena, const char *exec_path)
{
    Strings paths = {0};
    strings_add(arena, &paths, short_path(arena, exec_path, ""));
    const char *in_runfiles = exec_path_within_runfiles(exec_path);
    const char *slash = in_runfiles ? strchr(in_runfiles, '/') : NULL;
    if (slash)
        strings_add(arena, &paths, slash + 1);
    return paths;
}

static void note_used(UsageIndex *index, const char *exec_path)
{
    Arena *arena = index->graph.arena;
    bool is_source = !exec_path_within_configuration(exec_path);
    FOR_EACH (const char *path, short_paths(arena, exec_path)) {
        bool is_own = strstr(path, label_name(index->graph.target->label));
        if (!is_source && !is_own && !graph_listers(&index->graph, path).count &&
            !graph_generator(&index->graph, path))
            strings_add(arena, &index->used_outputs, path);
        while (*path && table_add(arena, &index->used, path))
            path = path_parent(arena, path);
    }
}

/* A rule's outputs lie in its package's folder, and nothing more is known of most of them. */
static bool may_have_made_used_output(const UsageIndex *index, const BazelTarget *rule)
{
    Label label;
    if (target_is_filegroup(rule) || !label_parse(index->graph.arena, rule->label, &label))
        return false;
    const char *folder = label_folder(index->graph.arena, &label);
    FOR_EACH (const char *path, index->used_outputs)
        if (*folder ? path_beneath(path, folder) != NULL : !exec_path_within_external(path))
            return true;
    return false;
}

static bool is_unused(const UsageIndex *index, const char *entry)
{
    Arena *arena = index->graph.arena;
    Table labels = {0};
    Strings files = {0};
    table_add(arena, &labels, entry);
    FOR_EACH_ENTRY (label, &labels) {
        strings_add(arena, &files, label_path(arena, label->key));
        const BazelTarget *rule = graph_target(&index->graph, label->key);
        if (!rule || !*rule->kind)
            continue;
        if (may_have_made_used_output(index, rule))
            return false;
        strings_add_all(arena, &files, STRINGS_OF(rule, outputs));
        FOR_EACH_OF (const BazelAttribute *value, rule, values)
            table_add_all(arena, &labels, STRINGS_OF(value, values));
    }

    bool supplies_input = false;
    FOR_EACH (const char *file, files) {
        if (table_find(&index->used, file))
            return false;
        supplies_input = supplies_input || table_find(&index->unused, file);
    }
    return supplies_input;
}

static void add_unused(const UsageIndex *index, const char *attribute, Strings *entries)
{
    Arena *arena = index->graph.arena;
    const char *package = label_package(arena, index->graph.target->label);
    FOR_EACH (const char *value, target_values(index->graph.target, attribute)) {
        if (!is_unused(index, value))
            continue;
        const BazelTarget *entry = graph_target(&index->graph, value);
        const char *label = graph_apparent_label(&index->graph, value) ?: value;
        const char *written = label_relative(arena, label, package, !entry || !*entry->kind);
        strings_addf(arena, entries, "%s %s", attribute, written);
    }
}

Strings fixes_unused_entries(Arena *arena, const FactIndex *facts, const Rules *rules,
                             const InputUsage *usage)
{
    UsageIndex index = {
        .graph = {.arena = arena, .index = facts, .kinds = knowledge_rule_kinds(arena, rules)}};
    Strings entries = {0};
    const BazelTarget *target = graph_target(&index.graph, label_normalize(arena, usage->label));
    if (!target || graph_is_library(&index.graph, target))
        return entries;
    index.graph.target = target;
    FOR_EACH (const char *path, usage->used)
        note_used(&index, path);
    FOR_EACH (const char *path, usage->unused)
        table_add_all(arena, &index.unused, short_paths(arena, path));

    const RuleKind *kind = graph_kind(&index.graph, target);
    FOR_EACH_OF (const char *attribute, target, attributes) {
        bool is_dependency = FIELD_HAS(kind, libraries, attribute) ||
                             FIELD_HAS(kind, run_data, attribute) ||
                             FIELD_HAS(kind, build_data, attribute);
        if (is_dependency && !FIELD_HAS(kind, sources, attribute))
            add_unused(&index, attribute, &entries);
    }
    return entries;
}
