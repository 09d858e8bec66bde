#include "diagnosis/fixes/attribute.h"

#include "base/path.h"

void attributes_add_present(Arena *arena, Strings *list, const BazelTarget *rule,
                            const char *const *attributes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (target_has_attribute(rule, attributes[i]) &&
            !strings_contain(list->items, list->count, attributes[i]))
            strings_add(arena, list, attributes[i]);
}

bool attribute_can_serve(const RuleKind *kind, const char *attribute, Finding__Need need)
{
    return need != FINDING__NEED__DATA ||
           strings_contain(kind->run_data, kind->n_run_data, attribute);
}

const char *attribute_for_code(const TargetGraph *graph, const BazelTarget *rule, const char *path,
                               Finding__Need need)
{
    const RuleKind *kind = graph_kind(graph, rule);
    const char *name = path_name(path);
    Strings attributes = {0};
    if (KNOWN_NAME(kind, header_files, name))
        attributes_add_present(graph->arena, &attributes, rule, kind->headers, kind->n_headers);
    if (KNOWN_NAME(kind, source_files, name))
        attributes_add_present(graph->arena, &attributes, rule, kind->sources, kind->n_sources);
    bool serves = attributes.count && attribute_can_serve(kind, attributes.items[0], need);
    return serves ? attributes.items[0] : NULL;
}

static bool lists_its_like(const BazelTarget *rule, const char *attribute, const char *path)
{
    const char *extension = strrchr(path_name(path), '.');
    Strings values = target_values(rule, attribute);
    for (size_t i = 0; extension && i < values.count; i++)
        if (string_ends_with(values.items[i], extension))
            return true;
    return false;
}

const char *attribute_for_file(const TargetGraph *graph, const BazelTarget *rule, const char *path,
                               Finding__Need need)
{
    const char *for_code = attribute_for_code(graph, rule, path, need);
    if (for_code)
        return for_code;
    Arena *arena = graph->arena;
    const RuleKind *kind = graph_kind(graph, rule);
    Strings attributes = {0};
    if (need == FINDING__NEED__DATA)
        attributes_add_present(arena, &attributes, rule, kind->run_data, kind->n_run_data);
    else if (need == FINDING__NEED__TOOL)
        attributes_add_present(arena, &attributes, rule, kind->tools, kind->n_tools);
    else
        attributes_add_present(arena, &attributes, rule, kind->build_data, kind->n_build_data);
    if (attributes.count)
        return attributes.items[0];
    for (size_t i = 0; i < rule->n_attributes; i++)
        if (lists_its_like(rule, rule->attributes[i], path))
            return rule->attributes[i];
    return NULL;
}
