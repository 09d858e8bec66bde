#include "bazel/client/facts.h"

#include <stdlib.h>

#include "base/path.h"
#include "bazel/client/query.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"
#include "proto/codec/message.h"

enum {
    /* Package groups may name others, in packages that have not been asked about yet. */
    MOST_ROUNDS = 4
};

typedef struct {
    Arena *arena;
    const BazelClient *client;
    Table targets;        /* from a label to its QueryTarget */
    Table listers;        /* from a label to the Listers that have it in an attribute */
    Table asked, unasked; /* packages */
} Graph;

typedef struct {
    const QueryRule *rule;
    const char *attribute;
} Lister;

typedef struct {
    Lister *items;
    size_t count;
} Listers;

void bazel_facts_note(Arena *arena, BazelQuestions *questions, const Finding *finding)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    if (finding->level == FINDING__LEVEL__NOTE ||
        !label_parse(&scratch, finding->label, &(Label){0}))
        return;
    table_add(arena, &questions->targets, label_normalize(&scratch, finding->label));
    if (finding->need == FINDING__NEED__NONE)
        return;
    TableEntry *file = table_insert(arena, &questions->files, finding->path, NULL);
    file->value = file->value ?: arena_string(arena, finding->file_label);
}

static void wonder_about(Graph *graph, const char *label)
{
    const char *package = label_package(graph->arena, label);
    if (strstr(package, "//") && table_add(graph->arena, &graph->asked, package))
        table_add(graph->arena, &graph->unasked, package);
}

static void take_rule(Graph *graph, const QueryRule *rule)
{
    Arena *arena = graph->arena;
    for (size_t i = 0; i < rule->n_attributes; i++) {
        const QueryAttribute *attribute = rule->attributes[i];
        if (string_equal(attribute->name, "visibility") || string_equal(attribute->name, "deps") ||
            string_equal(attribute->name, "tools"))
            continue;
        for (size_t j = 0; j < attribute->n_string_list_value; j++) {
            const char *label = label_normalize(arena, attribute->string_list_value[j]);
            TableEntry *entry = table_insert(arena, &graph->listers, label, NULL);
            Listers *listers = entry->value = entry->value ?: ARENA_NEW(arena, Listers);
            ARENA_PUSH(arena, listers->items, listers->count, (Lister){rule, attribute->name});
        }
    }
}

static int load_packages(Graph *graph, Error *error)
{
    const QueryResult *result =
        bazel_query_packages(graph->arena, graph->client, &graph->unasked, error);
    if (!result)
        return -1;
    graph->unasked = (Table){0};
    for (size_t i = 0; i < result->n_targets; i++) {
        QueryTarget *target = result->targets[i];
        const char *name = target->rule            ? target->rule->name
                           : target->source_file   ? target->source_file->name
                           : target->package_group ? target->package_group->name
                                                   : "";
        table_insert(graph->arena, &graph->targets, label_normalize(graph->arena, name), NULL)
            ->value = target;
        if (target->rule)
            take_rule(graph, target->rule);
    }
    return 0;
}

static const QueryRule *rule_named(const Graph *graph, const char *label)
{
    const QueryTarget *target = label ? table_get(&graph->targets, label) : NULL;
    return target ? target->rule : NULL;
}

static const QueryAttribute *attribute_of(const QueryRule *rule, const char *name)
{
    static const QueryAttribute absent = QUERY_ATTRIBUTE__INIT;
    for (size_t i = 0; i < rule->n_attributes; i++)
        if (string_equal(rule->attributes[i]->name, name))
            return rule->attributes[i];
    return &absent;
}

/* A package group's "-//a/..." is the visibility "-//a:__subpackages__". */
static const char *visibility_of_member(Arena *arena, const char *member)
{
    if (string_equal(member, "public"))
        return "//visibility:public";
    const char *sign = *member == '-' ? "-" : "", *package = member + strlen(sign);
    bool recursive = string_ends_with(package, "...");
    int length = strlen(package) - (!recursive ? 0 : string_ends_with(package, "//...") ? 3 : 4);
    const char *label =
        arena_printf(arena, "%.*s:%s", length, package, recursive ? "__subpackages__" : "__pkg__");
    return arena_printf(arena, "%s%s", sign, label_normalize(arena, label));
}

static void add_visibility(Graph *graph, BazelSupplier *supplier, const char *label, Table *seen)
{
    Arena *arena = graph->arena;
    label = label_normalize(arena, label);
    if (!table_add(arena, seen, label))
        return;
    if (string_after(label, "//visibility:") || string_after(label_name(label), "__")) {
        ARENA_PUSH(arena, supplier->visibility, supplier->n_visibility, label);
        return;
    }
    wonder_about(graph, label);
    const QueryTarget *target = table_get(&graph->targets, label);
    const QueryPackageGroup *group = target ? target->package_group : NULL;
    for (size_t i = 0; group && i < group->n_contained_packages; i++)
        ARENA_PUSH(arena, supplier->visibility, supplier->n_visibility,
                   visibility_of_member(arena, group->contained_packages[i]));
    for (size_t i = 0; group && i < group->n_included_package_groups; i++)
        add_visibility(graph, supplier, group->included_package_groups[i], seen);
}

static BazelSupplier *new_supplier(Graph *graph, const char *label, const char **visibility,
                                   size_t count)
{
    BazelSupplier *supplier = message_new(graph->arena, &bazel_supplier__descriptor);
    supplier->label = label_normalize(graph->arena, label);
    supplier->declared_visibility = visibility;
    supplier->n_declared_visibility = count;
    Table seen = {0};
    for (size_t i = 0; i < count; i++)
        add_visibility(graph, supplier, visibility[i], &seen);
    return supplier;
}

static BazelSupplier *supplier_of_rule(Graph *graph, const QueryRule *rule, const char *attribute)
{
    const QueryAttribute *visibility = attribute_of(rule, "visibility");
    BazelSupplier *supplier = new_supplier(graph, rule->name, visibility->string_list_value,
                                           visibility->n_string_list_value);
    supplier->kind = rule->rule_class;
    supplier->attribute = attribute;
    return supplier;
}

static void add_owners(Graph *graph, BazelFile *file, const char *label)
{
    const Listers *listers = table_get(&graph->listers, label);
    const char *package = label_package(graph->arena, label);
    for (size_t i = 0; listers && i < listers->count; i++) {
        const Lister *lister = &listers->items[i];
        const char *name = label_normalize(graph->arena, lister->rule->name);
        if (string_equal(label_package(graph->arena, name), package))
            ARENA_PUSH(graph->arena, file->owners, file->n_owners,
                       supplier_of_rule(graph, lister->rule, lister->attribute));
    }
}

static BazelFile *describe_file(Graph *graph, const char *path, const char *label,
                                const char *maker)
{
    Arena *arena = graph->arena;
    BazelFile *file = message_new(arena, &bazel_file__descriptor);
    file->path = path;
    const QueryRule *generator = rule_named(graph, maker);
    if (generator) {
        /* A library lists a generated file by its rule, or by its own label. */
        const char *package = label_package(arena, maker),
                   *within = exec_path_within_configuration(path);
        const char *folder = strstr(package, "//") + 2;
        file->generator = supplier_of_rule(graph, generator, "");
        add_owners(graph, file, maker);
        add_owners(graph, file,
                   arena_printf(arena, "%s:%s", package, path_beneath(within, folder) ?: within));
    } else if (*label) {
        const QueryTarget *target = table_get(&graph->targets, label);
        const QuerySourceFile *source = target ? target->source_file : NULL;
        if (source)
            file->target =
                new_supplier(graph, label, source->visibility_labels, source->n_visibility_labels);
        add_owners(graph, file, label);
    }
    return file;
}

static BazelTarget *describe_target(const Graph *graph, const char *label, const QueryRule *rule)
{
    static const char *const attributes[] = {"srcs", "hdrs", "data", "deps", "tools"};
    Arena *arena = graph->arena;
    BazelTarget *target = message_new(arena, &bazel_target__descriptor);
    target->label = label;
    target->kind = rule->rule_class;
    target->macro_name = attribute_of(rule, "generator_name")->string_value;
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (*attribute_of(rule, attributes[i])->name)
            ARENA_PUSH(arena, target->attributes, target->n_attributes, attributes[i]);

    /* The location's folder is particular to this machine; the label says the same. */
    Label parts;
    const char *folder = label_parse(arena, label, &parts) ? label_folder(arena, &parts) : "";
    const char *name = path_name(rule->location);
    size_t length = strcspn(name, ":");
    target->build_file = path_join(arena, folder, arena_bytes(arena, name, length));
    target->build_line = name[length] ? strtoul(name + length + 1, NULL, 10) : 0;
    return target;
}

static BazelFacts *describe(Graph *graph, const BazelQuestions *questions, const Table *makers)
{
    Arena *arena = graph->arena;
    BazelFacts *facts = message_new(arena, &bazel_facts__descriptor);
    for (size_t i = 0; i < questions->targets.count; i++) {
        const char *label = questions->targets.entries[i].key;
        const QueryRule *rule = rule_named(graph, label);
        if (rule)
            ARENA_PUSH(arena, facts->targets, facts->n_targets,
                       describe_target(graph, label, rule));
    }
    for (size_t i = 0; i < questions->files.count; i++) {
        const TableEntry *file = &questions->files.entries[i];
        ARENA_PUSH(arena, facts->files, facts->n_files,
                   describe_file(graph, file->key, file->value, table_get(makers, file->key)));
    }
    return facts;
}

BazelFacts *bazel_facts_ask(Arena *arena, const BazelClient *client,
                            const BazelQuestions *questions, Error *error)
{
    Graph graph = {.arena = arena, .client = client};
    Table makers = {0};
    for (size_t i = 0; i < questions->targets.count; i++)
        wonder_about(&graph, questions->targets.entries[i].key);
    for (size_t i = 0; i < questions->files.count; i++) {
        const TableEntry *file = &questions->files.entries[i];
        wonder_about(&graph, file->value);
        if (exec_path_within_configuration(file->key))
            table_add(arena, &makers, file->key);
    }
    /* Without the generators, only the fixes for generated files stay in words. */
    if (makers.count && client->patterns.count)
        bazel_query_generators(arena, client, &makers, &(Error){0});
    for (size_t i = 0; i < makers.count; i++)
        wonder_about(&graph, makers.entries[i].value ?: "");

    BazelFacts *facts = message_new(arena, &bazel_facts__descriptor);
    for (int round = 0; round < MOST_ROUNDS && graph.unasked.count; round++) {
        if (load_packages(&graph, error) < 0)
            return NULL;
        facts = describe(&graph, questions, &makers);
    }
    return facts;
}
