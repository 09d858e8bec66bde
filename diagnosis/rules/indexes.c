/* The half of evidence.h that answers questions about the whole trace. */
#include <stdlib.h>
#include <sys/param.h>

#include "diagnosis/rules/rule.h"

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
    table_insert_number(evidence->arena, evidence->indexes, (uintptr_t)make, NULL)->value = index;
    return index;
}

/* An index of the trace is a sorted array of these. A Table of lists would take far more memory. */
typedef struct KeyedAccess {
    uint64_t key;
    size_t index;
} KeyedAccess;

static int compare_keyed(const void *left, const void *right)
{
    const KeyedAccess *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static KeyedAccess *sort_by(const Evidence *evidence, uint64_t (*key_of)(const Access *))
{
    const Trace *trace = evidence->record->trace;
    KeyedAccess *sorted = ARENA_ARRAY(evidence->scratch, KeyedAccess, trace->n_accesses);
    for (size_t i = 0; i < trace->n_accesses; i++)
        sorted[i] = (KeyedAccess){key_of(trace->accesses[i]), i};
    qsort(sorted, trace->n_accesses, sizeof(*sorted), compare_keyed);
    return sorted;
}

static uint64_t path_key(const Access *access)
{
    return string_hash(0, access_path(access));
}

static uint64_t found_name_key(const Access *access)
{
    return access_found(access) ? string_hash(0, path_name(access->requested)) : 0;
}

static uint64_t process_key(const Access *access)
{
    return access->process;
}

static void *sort_by_path(const Evidence *evidence)
{
    return sort_by(evidence, path_key);
}

static void *sort_by_found_name(const Evidence *evidence)
{
    return sort_by(evidence, found_name_key);
}

static void *sort_by_process(const Evidence *evidence)
{
    return sort_by(evidence, process_key);
}

/* The first entry that does not come before `wanted`. */
static const KeyedAccess *lower_bound(const KeyedAccess *first, size_t count, KeyedAccess wanted)
{
    while (count) {
        size_t half = count / 2;
        bool is_before = compare_keyed(&first[half], &wanted) < 0;
        first += is_before ? half + 1 : 0;
        count = is_before ? count - half - 1 : half;
    }
    return first;
}

/* The accesses with one key, from index `from` up to but not including `to`. */
static Walk walk_over(const Evidence *evidence, IndexMaker *sort, uint64_t key, size_t from,
                      size_t to)
{
    const Trace *trace = evidence->record->trace;
    const KeyedAccess *sorted = evidence_index(evidence, sort);
    const KeyedAccess *first = lower_bound(sorted, trace->n_accesses, (KeyedAccess){key, from});
    const KeyedAccess *end = lower_bound(sorted, trace->n_accesses, (KeyedAccess){key, to});
    return (Walk){.count = end - first, .trace = trace, .rest = first};
}

Walk evidence_at(const Evidence *evidence, const char *path)
{
    return walk_over(evidence, sort_by_path, string_hash(0, path), 0, SIZE_MAX);
}

Walk evidence_found(const Evidence *evidence, const char *name, size_t from)
{
    return walk_over(evidence, sort_by_found_name, string_hash(0, name), from, SIZE_MAX);
}

Walk evidence_before(const Evidence *evidence, size_t index)
{
    uint32_t process = evidence_access(evidence, index)->process;
    Walk walk = walk_over(evidence, sort_by_process, process, 0, index);
    walk.rest += walk.count - MIN(walk.count, LONGEST_SEARCH);
    walk.count = MIN(walk.count, LONGEST_SEARCH);
    walk.backwards = true;
    return walk;
}

Walk evidence_after(const Evidence *evidence, size_t index)
{
    uint32_t process = evidence_access(evidence, index)->process;
    Walk walk = walk_over(evidence, sort_by_process, process, index + 1, SIZE_MAX);
    walk.count = MIN(walk.count, LONGEST_SEARCH);
    return walk;
}

const Access *walk_step(Walk *walk)
{
    if (!walk->count)
        return NULL;
    walk->count--;
    walk->index = walk->backwards ? walk->rest[walk->count].index : (walk->rest++)->index;
    return walk->access = walk->trace->accesses[walk->index];
}

const Access *evidence_found_file(const Evidence *evidence, const char *end, size_t from)
{
    for (Walk walk = evidence_found(evidence, path_name(end), from); walk_step(&walk);)
        if (walk.access->type != ACCESS__TYPE__FOLDER &&
            path_ends_with(walk.access->requested, end))
            return walk.access;
    return NULL;
}

bool evidence_declared(const Evidence *evidence, const Access *access)
{
    if (table_find(&evidence->declared, access_path(access)) ||
        layout_route(evidence->layout, access))
        return true;
    const char *exec_path = layout_target(evidence->layout, access);
    return exec_path && layout_input_over(evidence->layout, exec_path);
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

bool evidence_output_says(const Evidence *evidence, const char *text)
{
    return strcasestr(evidence_mentions(evidence)->text.bytes, text);
}

static void *find_use(const Evidence *evidence)
{
    return use_of(evidence->layout);
}

bool evidence_followed(const Evidence *evidence, const Input *input)
{
    return use_followed(evidence_index(evidence, find_use), input);
}
