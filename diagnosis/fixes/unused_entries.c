#include "diagnosis/fixes/unused_entries.h"

#include "base/path.h"
#include "bazel/names/label.h"
#include "diagnosis/fixes/candidate.h"

/* Sets of short paths. */
typedef struct {
    TargetGraph graph;
    const BazelTarget *target;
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

static bool is_known(const UsageIndex *index, const char *path)
{
    return graph_listers(&index->graph, path).count || graph_generator(&index->graph, path);
}

static void note_used(UsageIndex *index, const char *exec_path)
{
    Arena *arena = index->graph.arena;
    Strings paths = short_paths(arena, exec_path);
    bool is_source = !exec_path_within_configuration(exec_path);
    FOR_EACH (const char *path, paths) {
        bool is_own = strstr(path, label_name(index->target->label));
        if (!is_source && !is_own && !is_known(index, path))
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
    for (size_t i = 0; i < labels.count; i++) {
        const char *path = label_path(arena, labels.entries[i].key);
        strings_add(arena, &files, path);
        const BazelTarget *rule = graph_target(&index->graph, labels.entries[i].key);
        if (!rule || !*rule->kind)
            continue;
        if (may_have_made_used_output(index, rule))
            return false;
        strings_add_all(arena, &files, &STRINGS_OF(rule, outputs));
        FOR_EACH_OF (const BazelAttribute *value, rule, values)
            for (size_t k = 0; k < value->n_values; k++)
                table_add(arena, &labels, value->values[k]);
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
    const char *package = label_package(arena, index->target->label);
    FOR_EACH (const char *value, target_values(index->target, attribute)) {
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
    index.target = graph_target(&index.graph, label_normalize(arena, usage->label));
    if (!index.target || graph_is_library(&index.graph, index.target))
        return entries;
    for (size_t i = 0; i < usage->used.count; i++)
        note_used(&index, usage->used.items[i]);
    for (size_t i = 0; i < usage->unused.count; i++) {
        FOR_EACH (const char *path, short_paths(arena, usage->unused.items[i]))
            table_add(arena, &index.unused, path);
    }

    const RuleKind *kind = graph_kind(&index.graph, index.target);
    FOR_EACH_OF (const char *attribute, index.target, attributes) {
        bool is_dependency = FIELD_HAS(kind, libraries, attribute) ||
                             FIELD_HAS(kind, run_data, attribute) ||
                             FIELD_HAS(kind, build_data, attribute);
        if (is_dependency && !FIELD_HAS(kind, sources, attribute))
            add_unused(&index, attribute, &entries);
    }
    return entries;
}
