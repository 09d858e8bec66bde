/*
 * Which attribute of a rule takes a file, as its rule_kind() says. A header goes to `srcs` if the
 * library keeps private headers there and only its own sources include this one.
 */
#include "diagnosis/fixes/supply.h"

void attributes_add_present(Arena *arena, Strings *list, const BazelTarget *rule,
                            Strings attributes)
{
    FOR_EACH (const char *attribute, attributes)
        if (target_has_attribute(rule, attribute) && !strings_contain(*list, attribute))
            strings_add(arena, list, attribute);
}

const char *attribute_first_present(const BazelTarget *rule, Strings attributes)
{
    FOR_EACH (const char *attribute, attributes)
        if (target_has_attribute(rule, attribute))
            return attribute;
    return NULL;
}

bool attribute_can_serve(const RuleKind *kind, const char *attribute, Finding__Need need)
{
    return need != FINDING__NEED__DATA || FIELD_HAS(kind, run_data, attribute);
}

static bool lists_its_like(const BazelTarget *rule, const char *attribute, const char *path)
{
    const char *extension = strrchr(path_name(path), '.');
    FOR_EACH (const char *value, target_values(rule, attribute))
        if (extension && string_ends_with(value, extension))
            return true;
    return false;
}

static bool lists_its_neighbour(Arena *arena, const BazelTarget *rule, const char *attribute,
                                const char *path)
{
    const char *extension = strrchr(path_name(path), '.') ?: "";
    const char *folder = path_parent(arena, path);
    FOR_EACH (const char *value, target_values(rule, attribute))
        if (string_ends_with(value, extension) &&
            string_equal(path_parent(arena, label_path(arena, value)), folder))
            return true;
    return false;
}

/* Whether the header is included, and only by files that the rule keeps to itself. */
static bool is_included_privately(const TargetGraph *graph, const BazelTarget *rule,
                                  const char *path)
{
    WordUsers users = word_users(graph, path_name(path));
    FOR_EACH (const WordUser *user, users)
        if (user->lister.rule != rule || graph_is_exported(graph, &user->lister))
            return false;
    return users.count > 0;
}

/* The attribute in which most libraries of the package export such files, or else the first. */
static const char *usual_in_package(const TargetGraph *graph, const BazelTarget *rule,
                                    const char *path, Strings attributes)
{
    const char *usual = attributes.items[0];
    size_t most = 0;
    FOR_EACH (const char *attribute, attributes) {
        size_t count = 0;
        FOR_EACH (const BazelTarget *other, graph_neighbours(graph, rule->label))
            count += graph_is_exported(graph, &(Lister){other, attribute}) &&
                     lists_its_like(other, attribute, path);
        usual = count > most ? attribute : usual;
        most = count > most ? count : most;
    }
    return usual;
}

/* A header goes where the rule has others of its folder, or else of its type and its users. */
static const char *attribute_for_header(const TargetGraph *graph, const BazelTarget *rule,
                                        const char *path, Strings attributes)
{
    Strings alike = {0}, beside = {0};
    FOR_EACH (const char *attribute, attributes) {
        if (lists_its_like(rule, attribute, path))
            strings_add(graph->arena, &alike, attribute);
        if (lists_its_neighbour(graph->arena, rule, attribute, path))
            strings_add(graph->arena, &beside, attribute);
    }
    if (beside.count == 1 && alike.count > 1)
        return beside.items[0];
    bool is_private = is_included_privately(graph, rule, path);
    FOR_EACH (const char *attribute, alike)
        if (graph_is_exported(graph, &(Lister){rule, attribute}) != is_private)
            return attribute;
    return is_private && alike.count ? alike.items[0]
                                     : usual_in_package(graph, rule, path, attributes);
}

const char *attribute_for_code(const TargetGraph *graph, const BazelTarget *rule, const char *path,
                               Finding__Need need)
{
    const RuleKind *kind = graph_kind(graph, rule);
    const char *name = path_name(path);
    Strings attributes = {0};
    if (KNOWN_NAME(kind, header_files, name))
        attributes_add_present(graph->arena, &attributes, rule, STRINGS_OF(kind, headers));
    const char *attribute =
        attributes.count ? attribute_for_header(graph, rule, path, attributes) : NULL;
    if (!attribute && KNOWN_NAME(kind, source_files, name))
        attribute = attribute_first_present(rule, STRINGS_OF(kind, sources));
    return attribute && attribute_can_serve(kind, attribute, need) ? attribute : NULL;
}

const char *attribute_for_file(const TargetGraph *graph, const BazelTarget *rule, const char *path,
                               Finding__Need need)
{
    const RuleKind *kind = graph_kind(graph, rule);
    Strings for_need;
    if (need == FINDING__NEED__DATA)
        for_need = STRINGS_OF(kind, run_data);
    else if (need == FINDING__NEED__TOOL)
        for_need = STRINGS_OF(kind, tools);
    else
        for_need = strings_concat(graph->arena, STRINGS_OF(kind, build_data),
                                  STRINGS_OF(kind, plugin_data));
    const char *attribute =
        attribute_for_code(graph, rule, path, need) ?: attribute_first_present(rule, for_need);
    FOR_EACH_OF (const char *other, rule, attributes)
        if (!attribute && lists_its_like(rule, other, path))
            return other;
    return attribute;
}

/* A genrule's other outputs may not suit the attribute. Other rules follow their like. */
bool attribute_names_output(const TargetGraph *graph, const BazelTarget *generator)
{
    if (string_equal(generator->kind, "genrule"))
        return generator->n_outputs > 1;
    if (*graph_kind(graph, generator)->language)
        return false;
    size_t by_rule = 0, by_output = 0;
    FOR_EACH_OF (const BazelTarget *like, graph->index->facts, targets) {
        if (!string_equal(like->kind, generator->kind))
            continue;
        by_rule += graph_users(graph, like).count;
        FOR_EACH_OF (const char *output, like, outputs)
            by_output += graph_listers(graph, output).count;
    }
    return by_output > by_rule;
}
