#include "diagnosis/fixes/graph.h"

#include "diagnosis/knowledge/names.h"

static void add_target(Arena *arena, FactIndex *index, BazelTarget *target)
{
    table_put(arena, &index->targets, target->label, target);
    if (!*target->kind) {
        table_put(arena, &index->source_files, label_path(arena, target->label), target);
        return;
    }
    BazelTargets *rules = table_obtain(arena, &index->packages, label_package(arena, target->label),
                                       sizeof(BazelTargets));
    LIST_ADD(arena, rules, target);

    FOR_EACH_OF (const char *output, target, outputs)
        table_put(arena, &index->generators, output, target);
    FOR_EACH_OF (const BazelAttribute *attribute, target, values) {
        FOR_EACH_OF (const char *value, attribute, values) {
            const char *path = label_path(arena, value);
            if (!*path)
                continue;
            Listers *listers = table_obtain(arena, &index->listers, path, sizeof(Listers));
            LIST_ADD(arena, listers, (Lister){target, attribute->name});
        }
    }
}

const FactIndex *fixes_index(Arena *arena, const BazelFacts *facts)
{
    FactIndex *index = ARENA_NEW(arena, FactIndex);
    index->facts = facts;
    FOR_EACH_OF (BazelTarget *target, facts, targets)
        add_target(arena, index, target);
    FOR_EACH_OF (const SearchedFile *file, facts, searched_files) {
        FOR_EACH_OF (const char *word, file, words) {
            SearchedFiles *files = table_obtain(arena, &index->words, word, sizeof(SearchedFiles));
            LIST_ADD(arena, files, file);
        }
    }
    table_add_all(arena, &index->refused, STRINGS_OF(facts, refused_candidates));
    FOR_EACH_OF (const BazelFacts__ApparentNamesEntry *name, facts, apparent_names)
        table_put(arena, &index->apparent_names, name->key, name->value);
    return index;
}

const char *short_path(Arena *arena, const char *exec_path, const char *main_name)
{
    const char *in_runfiles = exec_path_within_runfiles(exec_path);
    if (!in_runfiles)
        return path_without_configuration(exec_path);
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

SearchedFiles graph_files_with(const TargetGraph *graph, const char *word)
{
    const SearchedFiles *files = table_get(&graph->index->words, word);
    return files ? *files : (SearchedFiles){0};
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
    FOR_EACH_ENTRY (entry, &names) {
        FOR_EACH (const Lister *lister, graph_listers(graph, entry->key)) {
            LIST_ADD(arena, &all, *lister);
            if (target_is_filegroup(lister->rule))
                table_add(arena, &names, label_path(arena, lister->rule->label));
        }
    }
    return all;
}

Listers graph_builders(const TargetGraph *graph, const char *path)
{
    Listers builders = {0};
    FOR_EACH (const Lister *lister, graph_all_listers(graph, path))
        if (!target_is_filegroup(lister->rule) && !string_equal(lister->attribute, "data"))
            LIST_ADD(graph->arena, &builders, *lister);
    return builders;
}

bool graph_is_unlisted_nearby(TargetGraph *graph, const char *label)
{
    if (graph_builders(graph, label_path(graph->arena, label)).count)
        return false;
    FOR_EACH (const BazelTarget *rule, graph_neighbours(graph, label))
        if (graph_reaches(graph, graph->target, rule))
            return true;
    return false;
}

bool graph_is_shareable(TargetGraph *graph, const char *label)
{
    Listers builders = graph_builders(graph, label_path(graph->arena, label));
    FOR_EACH (const Lister *builder, builders)
        if (builder->rule == graph->target || graph_is_library(graph, builder->rule))
            return false;
    return builders.count && graph_are_neighbours(graph, label, graph->target->label);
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
    const char *path = path_without_configuration(exec_path);
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    const char *stem = dot ? arena_bytes(arena, path, dot - path) : path;
    const char *lifted = path_join(arena, path_parent(arena, path_parent(arena, path)), name);
    FOR_EACH (const char *spelling, STRINGS(path, stem, lifted))
        FOR_EACH_OF (const BazelTarget *rule, graph->index->facts, targets)
            if (*rule->kind && string_ends_with(spelling, label_name(rule->label)) &&
                string_equal(spelling, label_path(arena, rule->label)))
                return rule;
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
    Table *closure = table_obtain(graph->arena, &graph->closures, from->label, sizeof(Table));
    if (table_add(graph->arena, closure, from->label)) {
        FOR_EACH_ENTRY (entry, closure) {
            const BazelTarget *rule = graph_target(graph, entry->key);
            if (rule)
                table_add_all(graph->arena, closure, STRINGS_OF(rule, dependencies));
        }
    }
    return table_find(closure, to->label);
}

bool graph_reaches_any(TargetGraph *graph, const BazelTarget *from, Listers listers)
{
    FOR_EACH (const Lister *lister, listers)
        if (graph_reaches(graph, from, lister->rule))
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
    return !target_is_test(rule) && !target_is_program(rule);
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
           FIELD_HAS(graph_kind(graph, lister->rule), exports, lister->attribute);
}

bool graph_is_run_data(const TargetGraph *graph, const Lister *lister)
{
    const RuleKind *kind = graph_kind(graph, lister->rule);
    return *kind->language && FIELD_HAS(kind, run_data, lister->attribute);
}

bool target_has_attribute(const BazelTarget *rule, const char *attribute)
{
    return FIELD_HAS(rule, attributes, attribute);
}

Strings target_values(const BazelTarget *rule, const char *attribute)
{
    FOR_EACH_OF (const BazelAttribute *value, rule, values)
        if (string_equal(value->name, attribute))
            return STRINGS_OF(value, values);
    return (Strings){0};
}

Strings target_all_values(Arena *arena, const BazelTarget *rule, Strings attributes)
{
    Strings all = {0};
    FOR_EACH (const char *attribute, attributes)
        FOR_EACH (const char *value, target_values(rule, attribute))
            strings_add(arena, &all, value);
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

bool target_is_program(const BazelTarget *rule)
{
    return string_ends_with(rule->kind, "_binary");
}

const char *target_output_label(Arena *arena, const BazelTarget *rule, const char *path)
{
    Label label;
    if (!label_parse(arena, rule->label, &label))
        return "";
    label.name = path_beneath(path, label_folder(arena, &label)) ?: path;
    return label_format(arena, &label);
}
