/* Which files a failed program may have wanted to find packed with its code. */
#include "diagnosis/fixes/candidate.h"

enum {
    MOST_TRIED_ALONE = 4
};

typedef struct {
    Supply supply;
    size_t nearness; /* to the source that names it, or to the target */
} Resource;

typedef LIST(Resource) Resources;

/* A library that packs the file, or NULL. */
static const BazelTarget *library_packing(const TargetGraph *graph, const char *path)
{
    FOR_EACH (const Lister *lister, graph_all_listers(graph, path))
        if (graph_is_library(graph, lister->rule) &&
            FIELD_HAS(graph_kind(graph, lister->rule), resources, lister->attribute))
            return lister->rule;
    return NULL;
}

static Resource resource_of(TargetGraph *graph, const SearchedFile *source, const char *label)
{
    Arena *arena = graph->arena;
    const char *path = label_path(arena, label);
    const char *referrer = label_path(arena, source->label);
    Resource resource = {
        .supply = {path, label, library_packing(graph, path), SUPPLY_RESOURCE, ""}};
    /* A library may load a file that each of its users has to bring. */
    bool is_targets = graph_are_neighbours(graph, label, graph->target->label) &&
                      !graph_are_neighbours(graph, label, source->label);
    if (!is_targets && !resource.supply.library)
        resource.supply.referrer = referrer;
    /* A list of services belongs with the class that it lists, not with the code that reads it. */
    if (FIELD_HAS(source, definitions, label))
        resource.nearness = SIZE_MAX;
    else
        resource.nearness = path_common_length(
            path, is_targets ? label_path(arena, graph->target->label) : referrer);
    return resource;
}

static int compare_resources(const void *left, const void *right)
{
    const Resource *a = left, *b = right;
    int order = COMPARE(b->nearness, a->nearness) ?: strcmp(a->supply.path, b->supply.path);
    return order ?: strcmp(a->supply.referrer, b->supply.referrer);
}

/* The nearest first. A file is there once for each source that names it. */
static Resources missing_resources(TargetGraph *graph)
{
    Resources resources = {0};
    FOR_EACH_OF (const SearchedFile *source, graph->index->facts, searched_files) {
        if (!source->n_resources ||
            !graph_reaches_any(graph, graph->target,
                               graph_builders(graph, label_path(graph->arena, source->label))))
            continue;
        FOR_EACH_OF (const char *label, source, resources) {
            Resource resource = resource_of(graph, source, label);
            if (!graph_reaches_any(graph, graph->target,
                                   graph_all_listers(graph, resource.supply.path)))
                LIST_ADD(graph->arena, &resources, resource);
        }
    }
    LIST_SORT(resources, compare_resources);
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
            strings_add_all(arena, &all.edits, candidate->edits);
    return all;
}

Candidates resource_candidates(TargetGraph *graph, Finding draft)
{
    Arena *arena = graph->arena;
    Candidates found = {0};
    Table seen = {0};
    FOR_EACH (Resource *resource, missing_resources(graph)) {
        Supply *supply = &resource->supply;
        if (!table_add(arena, &seen, supply->path))
            continue;
        draft.referrer = supply->referrer;
        Candidates ways = ranking_for(graph, &draft, (Supplies){supply, .count = 1});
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
