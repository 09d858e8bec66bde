/* The half of evidence.h that answers questions about the whole trace. */
#include <sys/param.h>

#include "diagnosis/rules/evidence.h"
#include "diagnosis/rules/use.h"

enum {
    /* No search for a module or for settings takes one process more accesses than this. */
    LONGEST_SEARCH = 256
};

void *evidence_index(const Evidence *evidence, IndexMaker *make)
{
    const TableEntry *known = table_find_number(evidence->indexes, (uintptr_t)make);
    if (known)
        return known->value;
    void *index = make(evidence);
    table_insert_number(evidence->scratch, evidence->indexes, (uintptr_t)make, NULL)->value = index;
    return index;
}

typedef enum {
    BY_PATH,
    BY_FOUND_NAME,
    BY_PROCESS,
} Order;

static uint64_t key_of(const Access *access, Order order)
{
    if (order == BY_FOUND_NAME)
        return string_hash(0, path_name(access->requested));
    return order == BY_PATH ? string_hash(0, access_path(access)) : access->process;
}

static int compare_steps(const void *left, const void *right)
{
    const Step *a = left, *b = right;
    return COMPARE(a->key, b->key) ?: COMPARE(a->index, b->index);
}

static Steps sorted_trace(const Evidence *evidence, Order order)
{
    const Trace *trace = evidence->record->trace;
    TableEntry *known = table_insert_number(evidence->scratch, evidence->indexes, order, NULL);
    Steps *sorted = known->value = known->value ?: ARENA_NEW(evidence->scratch, Steps);
    if (sorted->items)
        return *sorted;
    Step *steps = ARENA_ARRAY(evidence->scratch, Step, trace->n_accesses);
    for (size_t i = 0; i < trace->n_accesses; i++)
        if (order != BY_FOUND_NAME || access_found(trace->accesses[i]))
            steps[sorted->count++] =
                (Step){key_of(trace->accesses[i], order), i, trace->accesses[i]};
    qsort(steps, sorted->count, sizeof(Step), compare_steps);
    sorted->items = steps;
    return *sorted;
}

/* The first step that does not come before a key and an index. */
static const Step *lower_bound(Steps steps, uint64_t key, size_t index)
{
    while (steps.count) {
        size_t half = steps.count / 2;
        if (compare_steps(&steps.items[half], &(Step){key, index, NULL}) < 0)
            steps = (Steps){steps.items + half + 1, steps.count - half - 1};
        else
            steps.count = half;
    }
    return steps.items;
}

/* The accesses with one key, from index `from` up to but not including `to`. */
static Steps steps_with(const Evidence *evidence, Order order, uint64_t key, size_t from, size_t to)
{
    Steps all = sorted_trace(evidence, order);
    const Step *first = lower_bound(all, key, from);
    return (Steps){first, lower_bound(all, key, to) - first};
}

Steps evidence_at(const Evidence *evidence, const char *path)
{
    return steps_with(evidence, BY_PATH, string_hash(0, path), 0, SIZE_MAX);
}

Steps evidence_found(const Evidence *evidence, const char *name, size_t from)
{
    return steps_with(evidence, BY_FOUND_NAME, string_hash(0, name), from, SIZE_MAX);
}

Steps evidence_before(const Evidence *evidence, size_t index)
{
    uint32_t process = evidence->record->trace->accesses[index]->process;
    Steps steps = steps_with(evidence, BY_PROCESS, process, 0, index);
    size_t count = MIN(steps.count, LONGEST_SEARCH);
    return (Steps){steps.items + steps.count - count, count};
}

Steps evidence_after(const Evidence *evidence, size_t index)
{
    uint32_t process = evidence->record->trace->accesses[index]->process;
    Steps steps = steps_with(evidence, BY_PROCESS, process, index + 1, SIZE_MAX);
    return (Steps){steps.items, MIN(steps.count, LONGEST_SEARCH)};
}

const Access *evidence_found_file(const Evidence *evidence, const char *end, size_t from)
{
    FOR_EACH (const Step *step, evidence_found(evidence, path_name(end), from))
        if (step->access->type != ACCESS__TYPE__FOLDER &&
            path_ends_with(step->access->requested, end))
            return step->access;
    return NULL;
}

/* Each table goes from a path to the index of the access since which that holds. */
typedef struct {
    Table made;  /* the name was made or removed */
    Table owned; /* the contents are the action's own */
} Ownership;

/* In Ownership.owned: something older was moved or linked here. */
#define NOT_OWNED SIZE_MAX

static void note_first(Arena *arena, Table *table, const char *path, size_t index)
{
    bool added;
    TableEntry *entry = table_insert(arena, table, path, &added);
    if (added)
        entry->number = index;
}

/* The nearest entry at or above a path that was made before an access, or that is NOT_OWNED. */
static const TableEntry *find_before(const Table *table, const char *path, size_t before)
{
    const TableEntry *entry = table_find_upwards(table, path, strlen(path));
    while (entry && entry->number >= before && entry->number != NOT_OWNED) {
        const char *slash = strrchr(entry->key, '/');
        entry = slash ? table_find_upwards(table, path, slash - entry->key) : NULL;
    }
    return entry;
}

static bool owns(const Ownership *ownership, const char *path, size_t before)
{
    const TableEntry *entry = find_before(&ownership->owned, path, before);
    return entry && entry->number != NOT_OWNED;
}

/* A rename or a hard link gives old contents a new name. */
static bool brings_old_contents(const Evidence *evidence, const Ownership *ownership,
                                const Observation *change)
{
    const Access *access = change->access;
    if (access->operation != ACCESS__OPERATION__CREATE || *access->other != '/' ||
        string_after(access->call, "symlink"))
        return false;
    return layout_zone(evidence->layout, access->other) > ZONE_SCRATCH &&
           !owns(ownership, access->other, change->index);
}

static void *index_changes(const Evidence *evidence)
{
    Arena *arena = evidence->arena;
    Ownership *ownership = ARENA_NEW(arena, Ownership);
    FOR_EACH (const Observation *change, evidence->observations[OBSERVED_CHANGE]) {
        const Access *access = change->access;
        bool removed = !access->error && access->operation == ACCESS__OPERATION__REMOVE;
        if (removed || access_made_name(access))
            note_first(arena, &ownership->made, access_path(access), change->index);
        if (access_made_name(access) || access->truncated)
            note_first(arena, &ownership->owned, access_path(access),
                       brings_old_contents(evidence, ownership, change) ? NOT_OWNED
                                                                        : change->index);
    }
    return ownership;
}

bool evidence_made(const Evidence *evidence, const char *path, size_t before)
{
    const Ownership *ownership = evidence_index(evidence, index_changes);
    return find_before(&ownership->made, path, before);
}

bool evidence_is_own(const Evidence *evidence, const Observation *observation)
{
    /* Creating a file for both reading and writing gives two accesses, in either order. */
    size_t last = observation->access->created ? observation->index + 1 : observation->index;
    return owns(evidence_index(evidence, index_changes), access_path(observation->access),
                last + 1);
}

bool evidence_declared(const Evidence *evidence, const Access *access)
{
    if (table_find(&evidence->declared, access_path(access)) ||
        layout_route(evidence->layout, access))
        return true;
    const char *exec_path = layout_target(evidence->layout, access);
    return exec_path && layout_input_over(evidence->layout, exec_path);
}

static void *find_use(const Evidence *evidence)
{
    return use_of(evidence->layout);
}

bool evidence_followed(const Evidence *evidence, const Input *input)
{
    return use_followed(evidence_index(evidence, find_use), input);
}

static void *read_output(const Evidence *evidence)
{
    Mentions *mentions = ARENA_NEW(evidence->arena, Mentions);
    *mentions = mentions_of(evidence->arena, evidence->record);
    return mentions;
}

Mentions *evidence_mentions(const Evidence *evidence)
{
    return evidence_index(evidence, read_output);
}

const char *evidence_spelling(const Evidence *evidence, const char *path)
{
    return mentions_path(evidence_mentions(evidence), path);
}

bool evidence_output_says(const Evidence *evidence, const char *text)
{
    return strcasestr(evidence_mentions(evidence)->text.bytes, text);
}
