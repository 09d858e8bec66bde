#include "diagnosis/rules/evidence.h"

#include <string.h>

#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/names.h"

enum {
    /* The steps of one search or import are this close in the trace, whatever else is running. */
    NEAR = 512
};

/* To Bazel, a link in the tree is a source file like any other, wherever it leads. */
static bool take_link_to_host(Evidence *evidence, Event *event)
{
    const Access *access = event->access;
    if (!layout_led_to_host(evidence->layout, access))
        return false;
    const Touched *link = table_get(&evidence->touched, access->requested);
    if (!link || link->n_inputs)
        return false;
    event->touched = link;
    event->location = layout_locate(evidence->layout, access->requested);
    return true;
}

static EventKind sort_found(Evidence *evidence, Event *event)
{
    const Access *access = event->access;
    if (event->location.zone == ZONE_FOREST) {
        bool link = access->no_follow || access->operation == ACCESS__OPERATION__READLINK;
        link = link && !access->error &&
               (access->type == ACCESS__TYPE__LINK || access->type == ACCESS__TYPE__UNKNOWN);
        return link || access_listed(access) ? EVENT_GLANCE : EVENT_NONE;
    }
    if (take_link_to_host(evidence, event))
        return EVENT_ESCAPE;
    bool beyond_system =
        event->location.zone == ZONE_HOST && !path_is_of_system(access_path(access));
    if (event->location.zone != ZONE_TREE && event->location.zone != ZONE_HOME && !beyond_system)
        return EVENT_NONE;
    event->touched = table_get(&evidence->touched, access_path(access));
    if (event->touched ? event->touched->n_inputs : !beyond_system)
        return EVENT_NONE;
    return layout_route(evidence->layout, access) ? EVENT_NONE : EVENT_ESCAPE;
}

static EventKind sort_access(Evidence *evidence, const Table *twins, Event *event)
{
    const Access *access = event->access;
    if (access_missed(access)) {
        const char *exec_path = twins->count ? layout_target(evidence->layout, access) : NULL;
        event->location = (Location){ZONE_FOREST, exec_path};
        event->twin = exec_path ? table_get(twins, exec_path) : NULL;
        return event->twin ? EVENT_MISS : EVENT_NONE;
    }
    event->location = layout_locate(evidence->layout, access_path(access));
    if (access->operation == ACCESS__OPERATION__CONNECT)
        return EVENT_CONNECTION;
    if (access_is_change(access)) {
        event->touched = table_get(&evidence->touched, access_path(access));
        return EVENT_CHANGE;
    }
    bool staged = evidence->record->presentation->method != PRESENTATION__METHOD__IN_PLACE;
    return staged && access_found(access) ? sort_found(evidence, event) : EVENT_NONE;
}

static void add_event(Evidence *evidence, EventKind kind, const Event *event)
{
    ARENA_PUSH(evidence->arena, evidence->events[kind].items, evidence->events[kind].count, *event);
}

static void add_host_event(Evidence *evidence, Event *event)
{
    const Access *access = event->access;
    if (inventory_counts(evidence->layout, &evidence->touched, access) &&
        (event->package = inventory_owner(evidence->options->host, access_path(access))))
        add_event(evidence, EVENT_HOST, event);
}

Evidence evidence_gather(Inquiry *inquiry, const DiagnoseOptions *options)
{
    Arena *arena = inquiry->arena;
    const Record *record = inquiry->record;
    const Survey *survey = record->survey;
    Evidence evidence = {
        .inquiry = inquiry,
        .arena = arena,
        .record = record,
        .layout = &inquiry->layout,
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
        Event event = {.access = record->trace->accesses[i], .index = i};
        EventKind kind = sort_access(&evidence, &twins, &event);
        if (kind != EVENT_NONE)
            add_event(&evidence, kind, &event);
        if (options->host && evidence.layout->forest.length)
            add_host_event(&evidence, &event);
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
    const Events *changes = &evidence->events[EVENT_CHANGE];
    for (size_t i = 0; i < changes->count; i++) {
        const Event *event = &changes->items[i];
        if (event->access->error || event->access->operation == ACCESS__OPERATION__CHANGE)
            continue;
        bool added;
        TableEntry *entry =
            table_insert(evidence->arena, evidence->made, access_path(event->access), &added);
        if (added)
            entry->number = event->index;
    }
    return evidence->made;
}

bool evidence_made(Evidence *evidence, const char *path, size_t before)
{
    const Table *made = first_changes(evidence);
    const TableEntry *entry = path_find_upwards(made, path, strlen(path));
    while (entry && entry->number >= before)
        entry = path_find_upwards(made, path, path_name(entry->key) - entry->key);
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

const Access *evidence_step(const Evidence *evidence, const Event *event, size_t *index, int step)
{
    const Trace *trace = evidence->record->trace;
    for (*index += step; *index < trace->n_accesses; *index += step) {
        if (*index + NEAR < event->index || *index > event->index + NEAR)
            break;
        if (trace->accesses[*index]->process == event->access->process)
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
