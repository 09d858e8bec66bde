#include "diagnosis/fixes/resources.h"

#include <stdlib.h>

#include "base/path.h"
#include "bazel/names/label.h"

enum {
    MOST_TRIED_ALONE = 4
};

typedef struct {
    Supply supply;
    size_t nearness; /* to the source that names it, or to the target */
} Resource;

/* A library that packs the file, or NULL. */
static const BazelTarget *library_packing(const TargetGraph *graph, const char *path)
{
    FOR_EACH (const Lister *lister, graph_all_listers(graph, path))
        if (graph_is_library(graph, lister->rule) &&
            FIELD_HAS(graph_kind(graph, lister->rule), resources, lister->attribute))
            return lister->rule;
    return NULL;
}

static Resource resource_of(TargetGraph *graph, const BazelTarget *target,
                            const SearchedFile *source, const char *label)
{
    Arena *arena = graph->arena;
    const char *path = label_path(arena, label);
    const char *referrer = label_path(arena, source->label);
    Resource resource = {
        .supply = {path, label, library_packing(graph, path), SUPPLY_RESOURCE, ""}};
    /* A library may load a file that each of its users has to bring. */
    bool is_targets = graph_are_neighbours(graph, label, target->label) &&
                      !graph_are_neighbours(graph, label, source->label);
    if (!is_targets && !resource.supply.library)
        resource.supply.referrer = referrer;
    /* A list of services belongs with the class that it lists, and not with the code that reads it.
     */
    if (FIELD_HAS(source, definitions, label))
        resource.nearness = SIZE_MAX;
    else
        resource.nearness =
            path_common_length(path, is_targets ? label_path(arena, target->label) : referrer);
    return resource;
}

static int compare_resources(const void *left, const void *right)
{
    const Resource *a = left;
    const Resource *b = right;
    if (a->nearness != b->nearness)
        return a->nearness > b->nearness ? -1 : 1;
    return strcmp(a->supply.path, b->supply.path) ?: strcmp(a->supply.referrer, b->supply.referrer);
}

/* The nearest first. A file is there once for each source that names it. */
static Resource *missing_resources(TargetGraph *graph, const BazelTarget *target, size_t *count)
{
    Arena *arena = graph->arena;
    const BazelFacts *facts = graph->index->facts;
    Resource *resources = NULL;
    FOR_EACH_OF (const SearchedFile *source, facts, searched_files) {
        if (!source->n_resources ||
            !graph_reaches_any(graph, target,
                               graph_builders(graph, label_path(arena, source->label))))
            continue;
        for (size_t j = 0; j < source->n_resources; j++) {
            Resource resource = resource_of(graph, target, source, source->resources[j]);
            if (!graph_reaches_any(graph, target, graph_all_listers(graph, resource.supply.path)))
                ARENA_PUSH(arena, resources, *count, resource);
        }
    }
    if (*count)
        qsort(resources, *count, sizeof(*resources), compare_resources);
    return resources;
}

/* Two files of one name are alternatives, so only the nearer is taken. */
static Candidate all_together(Arena *arena, const Candidates *candidates)
{
    Candidate all = candidates->items[0];
    all.edits = (Strings){0};
    Table names = {0};
    FOR_EACH (const Candidate *candidate, *candidates)
        if (table_add(arena, &names, path_name(candidate->supply->path)))
            strings_add_all(arena, &all.edits, &candidate->edits);
    return all;
}

Candidates resource_candidates(TargetGraph *graph, const BazelTarget *target, Finding draft)
{
    Arena *arena = graph->arena;
    size_t count = 0;
    Resource *resources = missing_resources(graph, target, &count);
    Candidates found = {0};
    Table seen = {0};
    FOR_EACH_IN (Resource *resource, resources, count) {
        Supply *supply = &resource->supply;
        if (!table_add(arena, &seen, supply->path))
            continue;
        draft.referrer = supply->referrer;
        Candidates ways =
            ranking_for(graph, &draft, &(Supplies){.items = supply, .count = 1}, &(Table){0});
        if (ways.count)
            LIST_ADD(arena, &found, ways.items[0]);
    }
    if (found.count < 2)
        return found;
    Candidate all = all_together(arena, &found);
    found.count = found.count < MOST_TRIED_ALONE ? found.count : MOST_TRIED_ALONE;
    LIST_ADD(arena, &found, all);
    return found;
}
