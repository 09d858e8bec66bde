#include "diagnosis/rules/evidence.h"

#include <string.h>

#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"

enum {
    /* The steps of one search or import are this close in the trace, whatever else is running. */
    NEAR = 512
};

/* To Bazel, a link in the tree is a source file like any other, wherever it leads. */
static bool take_link_to_host(Evidence *evidence, Observation *observation)
{
    const Access *access = observation->access;
    if (!layout_led_to_host(evidence->layout, access))
        return false;
    const Touched *link = table_get(&evidence->touched, access->requested);
    if (!link || link->n_inputs)
        return false;
    observation->touched = link;
    observation->location = layout_locate(evidence->layout, access->requested);
    return true;
}

static ObservationKind sort_found(Evidence *evidence, Observation *observation)
{
    const Access *access = observation->access;
    if (observation->location.zone == ZONE_FOREST) {
        bool link = access->no_follow || access->operation == ACCESS__OPERATION__READLINK;
        link = link && !access->error &&
               (access->type == ACCESS__TYPE__LINK || access->type == ACCESS__TYPE__UNKNOWN);
        return link || access_listed(access) ? OBSERVED_LINK_SEEN : OBSERVED_NONE;
    }
    if (take_link_to_host(evidence, observation))
        return OBSERVED_ESCAPE;
    bool beyond_system =
        observation->location.zone == ZONE_HOST && !path_is_of_system(access_path(access));
    if (observation->location.zone != ZONE_TREE && observation->location.zone != ZONE_HOME &&
        !beyond_system)
        return OBSERVED_NONE;
    observation->touched = table_get(&evidence->touched, access_path(access));
    if (observation->touched ? observation->touched->n_inputs : !beyond_system)
        return OBSERVED_NONE;
    return layout_route(evidence->layout, access) ? OBSERVED_NONE : OBSERVED_ESCAPE;
}

static ObservationKind sort_access(Evidence *evidence, const Table *twins, Observation *observation)
{
    const Access *access = observation->access;
    if (access_missed(access)) {
        const char *exec_path = twins->count ? layout_target(evidence->layout, access) : NULL;
        observation->location = (Location){ZONE_FOREST, exec_path};
        observation->twin = exec_path ? table_get(twins, exec_path) : NULL;
        return observation->twin ? OBSERVED_MISS : OBSERVED_NONE;
    }
    observation->location = layout_locate(evidence->layout, access_path(access));
    if (access->operation == ACCESS__OPERATION__CONNECT)
        return OBSERVED_CONNECTION;
    if (access_is_change(access)) {
        observation->touched = table_get(&evidence->touched, access_path(access));
        return OBSERVED_CHANGE;
    }
    bool staged = evidence->record->presentation->method != PRESENTATION__METHOD__IN_PLACE;
    return staged && access_found(access) ? sort_found(evidence, observation) : OBSERVED_NONE;
}

static void add_event(Evidence *evidence, ObservationKind kind, const Observation *observation)
{
    ARENA_PUSH(evidence->arena, evidence->observations[kind].items,
               evidence->observations[kind].count, *observation);
}

static void add_host_event(Evidence *evidence, Observation *observation)
{
    const Access *access = observation->access;
    if (inventory_counts(evidence->layout, &evidence->touched, access) &&
        (observation->package = inventory_owner(evidence->options->host, access_path(access))))
        add_event(evidence, OBSERVED_HOST, observation);
}

Evidence evidence_gather(DiagnosisBuilder *builder, const DiagnoseOptions *options)
{
    Arena *arena = builder->arena;
    const Record *record = builder->record;
    const Survey *survey = record->survey;
    Evidence evidence = {
        .builder = builder,
        .arena = arena,
        .record = record,
        .layout = &builder->layout,
        .options = options,
        .failed = !record_succeeded(record),
    };
    Table twins = {0};
    for (size_t i = 0; i < survey->n_twins; i++)
        table_insert(arena, &twins, survey->twins[i]->path, NULL)->value = survey->twins[i];
    for (size_t i = 0; i < survey->n_touched; i++)
        table_insert(arena, &evidence.touched, survey->touched[i]->path, NULL)->value =
            survey->touched[i];

    for (size_t i = 0; i < record->trace->n_accesses; i++) {
        Observation observation = {.access = record->trace->accesses[i], .index = i};
        ObservationKind kind = sort_access(&evidence, &twins, &observation);
        if (kind != OBSERVED_NONE)
            add_event(&evidence, kind, &observation);
        if (options->host && evidence.layout->forest.length)
            add_host_event(&evidence, &observation);
    }
    return evidence;
}

static Occurrences look_up(Evidence *evidence, Table **index, bool by_name, const char *key)
{
    Arena *arena = evidence->arena;
    const Trace *trace = evidence->record->trace;
    if (!*index) {
        *index = ARENA_NEW(arena, Table);
        for (size_t i = 0; i < trace->n_accesses; i++) {
            const Access *access = trace->accesses[i];
            if (by_name && !access_found(access))
                continue;
            TableEntry *entry = table_insert(
                arena, *index, by_name ? path_name(access->requested) : access_path(access), NULL);
            Occurrences *list = entry->value = entry->value ?: ARENA_NEW(arena, Occurrences);
            ARENA_PUSH(arena, list->items, list->count, i);
        }
    }
    const Occurrences *list = table_get(*index, key);
    return list ? *list : (Occurrences){0};
}

Occurrences evidence_at(Evidence *evidence, const char *path)
{
    return look_up(evidence, &evidence->by_path, false, path);
}

Occurrences evidence_found(Evidence *evidence, const char *name)
{
    return look_up(evidence, &evidence->by_name, true, name);
}

size_t occurrences_after(Occurrences list, size_t index)
{
    size_t low = 0, high = list.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list.items[middle] <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const Table *first_changes(Evidence *evidence)
{
    if (evidence->made)
        return evidence->made;
    evidence->made = ARENA_NEW(evidence->arena, Table);
    const Observations *changes = &evidence->observations[OBSERVED_CHANGE];
    for (size_t i = 0; i < changes->count; i++) {
        const Observation *observation = &changes->items[i];
        if (observation->access->error ||
            observation->access->operation == ACCESS__OPERATION__CHANGE)
            continue;
        bool added;
        TableEntry *entry =
            table_insert(evidence->arena, evidence->made, access_path(observation->access), &added);
        if (added)
            entry->number = observation->index;
    }
    return evidence->made;
}

bool evidence_made(Evidence *evidence, const char *path, size_t before)
{
    const Table *made = first_changes(evidence);
    const TableEntry *entry = table_find_upwards(made, path, strlen(path));
    while (entry && entry->number >= before)
        entry = table_find_upwards(made, path, path_name(entry->key) - entry->key);
    return entry;
}

bool evidence_declared(Evidence *evidence, const Access *access)
{
    const Touched *touched = table_get(&evidence->touched, access_path(access));
    if ((touched && touched->n_inputs) || layout_route(evidence->layout, access))
        return true;
    const char *exec_path = layout_target(evidence->layout, access);
    return exec_path && layout_input_over(evidence->layout, exec_path);
}

const Access *evidence_step(const Evidence *evidence, const Observation *observation, size_t *index,
                            int step)
{
    const Trace *trace = evidence->record->trace;
    for (*index += step; *index < trace->n_accesses; *index += step) {
        if (*index + NEAR < observation->index || *index > observation->index + NEAR)
            break;
        if (trace->accesses[*index]->process == observation->access->process)
            return trace->accesses[*index];
    }
    return NULL;
}

const Mentions *evidence_mentions(Evidence *evidence)
{
    if (!evidence->mentions) {
        evidence->mentions = ARENA_NEW(evidence->arena, Mentions);
        *evidence->mentions = mentions_of(evidence->arena, evidence->record);
    }
    return evidence->mentions;
}

const InputUse *evidence_use(Evidence *evidence)
{
    if (!evidence->use) {
        evidence->use = ARENA_NEW(evidence->arena, InputUse);
        *evidence->use = use_of(evidence->layout);
    }
    return evidence->use;
}
