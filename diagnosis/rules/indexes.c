/* The half of evidence.h that answers questions about the whole trace. */
#include <stdlib.h>
#include <xxhash.h>

#include "diagnosis/rules/rule.h"

enum {
    /* No search for a module or for settings takes one process more accesses than this. */
    LONGEST_SEARCH = 256,
    NO_ACCESS = UINT32_MAX,
};

void *evidence_index(const Evidence *evidence, IndexMaker *make)
{
    const TableEntry *known = table_find_bytes(evidence->indexes, &make, sizeof(make));
    if (known)
        return known->value;
    void *index = make(evidence);
    table_insert_bytes(evidence->arena, evidence->indexes, &make, sizeof(make), NULL)->value =
        index;
    return index;
}

/* Accesses in the order of a key's hash. A Table of lists would take thirty times the memory. */
typedef struct {
    uint64_t *hashes; /* by access */
    uint32_t *order;
    size_t count;
} SortedAccesses;

static uint64_t hash_of(const char *key)
{
    return XXH3_64bits(key, strlen(key));
}

static int compare_accesses(const void *left, const void *right, void *context)
{
    const uint64_t *hashes = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    if (hashes[a] != hashes[b])
        return hashes[a] < hashes[b] ? -1 : 1;
    return a < b ? -1 : a > b;
}

static SortedAccesses *sort_accesses(const Evidence *evidence, bool by_name)
{
    const Trace *trace = evidence->record->trace;
    SortedAccesses *sorted = ARENA_NEW(evidence->arena, SortedAccesses);
    sorted->hashes = ARENA_ARRAY(evidence->scratch, uint64_t, trace->n_accesses);
    sorted->order = ARENA_ARRAY(evidence->scratch, uint32_t, trace->n_accesses);
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        if (by_name && !access_found(access))
            continue;
        sorted->hashes[i] = hash_of(by_name ? path_name(access->requested) : access_path(access));
        sorted->order[sorted->count++] = i;
    }
    qsort_r(sorted->order, sorted->count, sizeof(uint32_t), compare_accesses, sorted->hashes);
    return sorted;
}

static void *sort_by_path(const Evidence *evidence)
{
    return sort_accesses(evidence, false);
}

static void *sort_by_name(const Evidence *evidence)
{
    return sort_accesses(evidence, true);
}

/* How many accesses have a hash that is less than this one, or with `inclusive` equal to it. */
static size_t count_below(const SortedAccesses *sorted, uint64_t hash, bool inclusive)
{
    size_t low = 0, high = sorted->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        uint64_t here = sorted->hashes[sorted->order[middle]];
        if (here < hash || (inclusive && here == hash))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Occurrences look_up(const SortedAccesses *sorted, const char *key)
{
    uint64_t hash = hash_of(key);
    size_t first = count_below(sorted, hash, false);
    return (Occurrences){sorted->order + first, count_below(sorted, hash, true) - first};
}

Occurrences evidence_at(const Evidence *evidence, const char *path)
{
    return look_up(evidence_index(evidence, sort_by_path), path);
}

Occurrences evidence_found(const Evidence *evidence, const char *name)
{
    return look_up(evidence_index(evidence, sort_by_name), name);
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

const Access *evidence_found_later(const Evidence *evidence, const Observation *observation,
                                   const char *end)
{
    Occurrences same_name = evidence_found(evidence, path_name(end));
    for (size_t i = occurrences_after(same_name, observation->index); i < same_name.count; i++) {
        const Access *later = evidence_access(evidence, same_name.items[i]);
        if (later->type != ACCESS__TYPE__FOLDER && path_ends_with(later->requested, end))
            return later;
    }
    return NULL;
}

/* For each access, the one that its process made before it; then for each, the one after it. */
static void *chain_by_process(const Evidence *evidence)
{
    const Trace *trace = evidence->record->trace;
    uint32_t *before = ARENA_ARRAY(evidence->scratch, uint32_t, 2 * trace->n_accesses);
    uint32_t *after = before + trace->n_accesses;
    uint32_t *latest = ARENA_ARRAY(evidence->scratch, uint32_t, trace->n_processes);
    for (size_t i = 0; i < trace->n_processes; i++)
        latest[i] = NO_ACCESS;
    for (size_t i = 0; i < trace->n_accesses; i++) {
        before[i] = latest[trace->accesses[i]->process];
        after[i] = NO_ACCESS;
        if (before[i] != NO_ACCESS)
            after[before[i]] = i;
        latest[trace->accesses[i]->process] = i;
    }
    return before;
}

Walk evidence_before(const Evidence *evidence, size_t index)
{
    return (Walk){evidence, evidence_index(evidence, chain_by_process), index, LONGEST_SEARCH};
}

Walk evidence_after(const Evidence *evidence, size_t index)
{
    Walk walk = evidence_before(evidence, index);
    walk.next += evidence->record->trace->n_accesses;
    return walk;
}

const Access *walk_step(Walk *walk)
{
    if (!walk->steps_left || walk->next[walk->index] == NO_ACCESS)
        return NULL;
    walk->steps_left--;
    walk->index = walk->next[walk->index];
    return evidence_access(walk->evidence, walk->index);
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
    InputUse *use = ARENA_NEW(evidence->arena, InputUse);
    *use = use_of(evidence->layout);
    return use;
}

const InputUse *evidence_use(const Evidence *evidence)
{
    return evidence_index(evidence, find_use);
}
