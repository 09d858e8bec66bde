#include "diagnosis/fixes/graph.h"

#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"

static void add_lister(Arena *arena, FactIndex *index, const char *path, Lister lister)
{
    Listers *listers = table_obtain(arena, &index->listers, path, sizeof(Listers));
    ARENA_PUSH(arena, listers->items, listers->count, lister);
}

static void add_target(Arena *arena, FactIndex *index, BazelTarget *target)
{
    table_put(arena, &index->targets, target->label, target);
    if (!*target->kind) {
        table_put(arena, &index->source_files, label_path(arena, target->label), target);
        return;
    }
    BazelTargets *rules = table_obtain(arena, &index->packages, label_package(arena, target->label),
                                       sizeof(BazelTargets));
    ARENA_PUSH(arena, rules->items, rules->count, target);

    for (size_t i = 0; i < target->n_outputs; i++)
        table_put(arena, &index->generators, target->outputs[i], target);
    for (size_t i = 0; i < target->n_values; i++) {
        const BazelAttribute *attribute = target->values[i];
        for (size_t j = 0; j < attribute->n_values; j++) {
            const char *path = label_path(arena, attribute->values[j]);
            if (*path)
                add_lister(arena, index, path, (Lister){target, attribute->name});
        }
    }
}

static void add_searched_file(Arena *arena, FactIndex *index, const SearchedFile *file)
{
    for (size_t i = 0; i < file->n_words; i++) {
        SearchedFiles *files =
            table_obtain(arena, &index->words, file->words[i], sizeof(SearchedFiles));
        ARENA_PUSH(arena, files->items, files->count, file);
    }
}

const FactIndex *fixes_index(Arena *arena, const BazelFacts *facts)
{
    FactIndex *index = ARENA_NEW(arena, FactIndex);
    index->facts = facts;
    for (size_t i = 0; i < facts->n_targets; i++)
        add_target(arena, index, facts->targets[i]);
    for (size_t i = 0; i < facts->n_searched_files; i++)
        add_searched_file(arena, index, facts->searched_files[i]);
    for (size_t i = 0; i < facts->n_refused_candidates; i++)
        table_add(arena, &index->refused, facts->refused_candidates[i]);
    for (size_t i = 0; i < facts->n_apparent_names; i++)
        table_put(arena, &index->apparent_names, facts->apparent_names[i]->key,
                  facts->apparent_names[i]->value);
    return index;
}

const char *short_path(Arena *arena, const char *exec_path, const char *main_name)
{
    const char *in_runfiles = exec_path_within_runfiles(exec_path);
    if (!in_runfiles)
        return exec_path_within_configuration(exec_path) ?: exec_path;
    return path_beneath(in_runfiles, main_name) ?: exec_path_of_repository(arena, in_runfiles);
}

const BazelTarget *graph_target(const TargetGraph *graph, const char *label)
{
    return table_get(&graph->index->targets, label);
}

const BazelTarget *graph_generator(const TargetGraph *graph, const char *short_path)
{
    const TableEntry *entry =
        table_find_upwards(&graph->index->generators, short_path, strlen(short_path));
    return entry ? entry->value : NULL;
}

Listers graph_listers(const TargetGraph *graph, const char *short_path)
{
    const Listers *listers = table_get(&graph->index->listers, short_path);
    return listers ? *listers : (Listers){0};
}

Listers graph_all_listers(const TargetGraph *graph, const char *path)
{
    Arena *arena = graph->arena;
    Table names = {0};
    table_add(arena, &names, path);
    const BazelTarget *generator = graph_generator(graph, path);
    if (generator && !graph_is_library(graph, generator))
        table_add(arena, &names, label_path(arena, generator->label));

    Listers all = {0};
    for (size_t i = 0; i < names.count; i++) {
        Listers listers = graph_listers(graph, names.entries[i].key);
        for (size_t j = 0; j < listers.count; j++) {
            ARENA_PUSH(arena, all.items, all.count, listers.items[j]);
            if (target_is_filegroup(listers.items[j].rule))
                table_add(arena, &names, label_path(arena, listers.items[j].rule->label));
        }
    }
    return all;
}

Listers graph_builders(const TargetGraph *graph, const char *path)
{
    Listers listers = graph_all_listers(graph, path);
    Listers builders = {0};
    for (size_t i = 0; i < listers.count; i++) {
        const Lister *lister = &listers.items[i];
        if (!target_is_filegroup(lister->rule) && !string_equal(lister->attribute, "data"))
            ARENA_PUSH(graph->arena, builders.items, builders.count, *lister);
    }
    return builders;
}

bool graph_is_unlisted_nearby(TargetGraph *graph, const BazelTarget *target, const char *label)
{
    if (graph_builders(graph, label_path(graph->arena, label)).count)
        return false;
    BazelTargets rules = graph_neighbours(graph, label);
    for (size_t i = 0; i < rules.count; i++)
        if (graph_reaches(graph, target, rules.items[i]))
            return true;
    return false;
}

bool graph_is_shareable(TargetGraph *graph, const BazelTarget *target, const char *label)
{
    Listers builders = graph_builders(graph, label_path(graph->arena, label));
    for (size_t i = 0; i < builders.count; i++)
        if (builders.items[i].rule == target || graph_is_library(graph, builders.items[i].rule))
            return false;
    return builders.count && graph_are_neighbours(graph, label, target->label);
}

Listers graph_users(const TargetGraph *graph, const BazelTarget *target)
{
    return graph_listers(graph, label_path(graph->arena, target->label));
}

BazelTargets graph_neighbours(const TargetGraph *graph, const char *label)
{
    const BazelTargets *rules =
        table_get(&graph->index->packages, label_package(graph->arena, label));
    return rules ? *rules : (BazelTargets){0};
}

bool graph_are_neighbours(const TargetGraph *graph, const char *label, const char *other_label)
{
    Arena *arena = graph->arena;
    return string_equal(label_package(arena, label), label_package(arena, other_label));
}

const char *graph_apparent_label(const TargetGraph *graph, const char *label)
{
    Label parts;
    if (!label_parse(graph->arena, label, &parts) || !*parts.repository)
        return label;
    const char *apparent = table_get(&graph->index->apparent_names, parts.repository);
    if (!apparent)
        return label_repository_is_canonical(parts.repository) ? NULL : label;
    parts.repository = apparent;
    return label_format(graph->arena, &parts);
}

/* Rules name an executable after themselves, as NAME, NAME.sh or NAME_/NAME. */
static const BazelTarget *find_rule_of_tool(const TargetGraph *graph, const char *exec_path)
{
    Arena *arena = graph->arena;
    const char *path = exec_path_within_configuration(exec_path) ?: exec_path;
    const char *name = path_name(path);
    const char *folder = path_parent(arena, path);
    const char *dot = strrchr(name, '.');
    const char *spellings[] = {
        path,
        dot ? arena_bytes(arena, path, dot - path) : path,
        path_join(arena, path_parent(arena, folder), name),
    };
    const BazelFacts *facts = graph->index->facts;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        for (size_t j = 0; j < facts->n_targets; j++) {
            const BazelTarget *rule = facts->targets[j];
            if (*rule->kind && string_ends_with(spellings[i], label_name(rule->label)) &&
                string_equal(spellings[i], label_path(arena, rule->label)))
                return rule;
        }
    }
    return graph_generator(graph, path);
}

const BazelTarget *graph_rule_of_tool(TargetGraph *graph, const char *exec_path)
{
    bool added;
    TableEntry *entry = table_insert(graph->arena, &graph->tools, exec_path, &added);
    if (added)
        entry->value = (void *)find_rule_of_tool(graph, exec_path);
    return entry->value;
}

bool graph_reaches(TargetGraph *graph, const BazelTarget *from, const BazelTarget *to)
{
    Arena *arena = graph->arena;
    Table *closure = table_get(&graph->closures, from->label);
    if (!closure) {
        closure = ARENA_NEW(arena, Table);
        table_put(arena, &graph->closures, from->label, closure);
        table_add(arena, closure, from->label);
        for (size_t i = 0; i < closure->count; i++) {
            const BazelTarget *rule = graph_target(graph, closure->entries[i].key);
            for (size_t j = 0; rule && j < rule->n_dependencies; j++)
                table_add(arena, closure, rule->dependencies[j]);
        }
    }
    return table_find(closure, to->label);
}

bool graph_reaches_any(TargetGraph *graph, const BazelTarget *from, Listers listers)
{
    for (size_t i = 0; i < listers.count; i++)
        if (graph_reaches(graph, from, listers.items[i].rule))
            return true;
    return false;
}

const RuleKind *graph_kind(const TargetGraph *graph, const BazelTarget *rule)
{
    static const RuleKind unknown = RULE_KIND__INIT;
    for (size_t i = graph->kinds.count; i-- > 0;)
        if (KNOWN_NAME(graph->kinds.items[i], kinds, rule->kind))
            return graph->kinds.items[i];
    return &unknown;
}

const char *graph_language(const TargetGraph *graph, const BazelTarget *rule)
{
    const RuleKind *kind = graph_kind(graph, rule);
    if (*kind->language)
        return kind->language;
    const char *name = rule->kind + strspn(rule->kind, "_");
    return arena_bytes(graph->arena, name, strcspn(name, "_"));
}

bool graph_is_library(const TargetGraph *graph, const BazelTarget *rule)
{
    const RuleKind *kind = graph_kind(graph, rule);
    if (!kind->n_exports)
        return false;
    if (!*kind->language)
        return string_ends_with(rule->kind, "_library");
    return !target_is_test(rule) && !string_ends_with(rule->kind, "_binary");
}

bool graph_is_library_for(const TargetGraph *graph, const BazelTarget *rule,
                          const BazelTarget *user)
{
    return graph_is_library(graph, rule) &&
           string_equal(graph_language(graph, rule), graph_language(graph, user));
}

bool graph_is_exported(const TargetGraph *graph, const Lister *lister)
{
    return graph_is_library(graph, lister->rule) &&
           KIND_HAS(graph_kind(graph, lister->rule), exports, lister->attribute);
}

bool graph_is_run_data(const TargetGraph *graph, const Lister *lister)
{
    const RuleKind *kind = graph_kind(graph, lister->rule);
    return *kind->language && KIND_HAS(kind, run_data, lister->attribute);
}

bool target_has_attribute(const BazelTarget *rule, const char *attribute)
{
    return strings_contain(rule->attributes, rule->n_attributes, attribute);
}

Strings target_values(const BazelTarget *rule, const char *attribute)
{
    for (size_t i = 0; i < rule->n_values; i++)
        if (string_equal(rule->values[i]->name, attribute))
            return (Strings){rule->values[i]->values, rule->values[i]->n_values};
    return (Strings){0};
}

Strings target_all_values(Arena *arena, const BazelTarget *rule, Strings attributes)
{
    Strings all = {0};
    for (size_t i = 0; i < attributes.count; i++) {
        Strings values = target_values(rule, attributes.items[i]);
        strings_add_all(arena, &all, &values);
    }
    return all;
}

bool target_is_filegroup(const BazelTarget *rule)
{
    return string_equal(rule->kind, "filegroup");
}

bool target_is_test(const BazelTarget *rule)
{
    return string_ends_with(rule->kind, "_test");
}
