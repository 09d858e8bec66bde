/* Which names an action made, and which contents are its own. */
#include "diagnosis/rules/rule.h"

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
    const Observations *changes = &evidence->observations[OBSERVED_CHANGE];
    FOR_EACH (const Observation *change, *changes) {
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
