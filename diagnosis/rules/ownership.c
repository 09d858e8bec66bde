/* Which names an action made, and which contents are its own. */
#include "diagnosis/rules/rule.h"

/* In Evidence.owned: something older was moved or linked here. */
#define NOT_OWNED SIZE_MAX

static bool made_name(const Trace *trace, const Access *access)
{
    if (access->operation != ACCESS__OPERATION__WRITE)
        return access->operation != ACCESS__OPERATION__CHANGE;
    /* Release 1.0 did not know, but a write to a folder is O_TMPFILE, which makes no name. */
    return trace->knows_creation ? access->created : access->type != ACCESS__TYPE__FOLDER;
}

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

static bool owns(const Evidence *evidence, const char *path, size_t before)
{
    const TableEntry *entry = find_before(evidence->owned, path, before);
    return entry && entry->number != NOT_OWNED;
}

/* A rename or a hard link gives old contents a new name. */
static bool brings_old_contents(const Evidence *evidence, const Observation *change)
{
    const Access *access = change->access;
    if (access->operation != ACCESS__OPERATION__CREATE || *access->other != '/' ||
        string_after(access->call, "symlink"))
        return false;
    return layout_locate(evidence->layout, access->other).zone > ZONE_SCRATCH &&
           !owns(evidence, access->other, change->index);
}

static void index_changes(Evidence *evidence)
{
    Arena *arena = evidence->arena;
    if (evidence->made)
        return;
    evidence->made = ARENA_NEW(arena, Table);
    evidence->owned = ARENA_NEW(arena, Table);
    const Observations *changes = &evidence->observations[OBSERVED_CHANGE];
    for (size_t i = 0; i < changes->count; i++) {
        const Observation *change = &changes->items[i];
        const Access *access = change->access;
        bool made = !access->error && made_name(evidence->record->trace, access);
        if (made)
            note_first(arena, evidence->made, access_path(access), change->index);
        if ((made && access->operation != ACCESS__OPERATION__REMOVE) || access->truncated)
            note_first(arena, evidence->owned, access_path(access),
                       brings_old_contents(evidence, change) ? NOT_OWNED : change->index);
    }
}

bool evidence_made(Evidence *evidence, const char *path, size_t before)
{
    index_changes(evidence);
    return find_before(evidence->made, path, before);
}

bool evidence_is_own(Evidence *evidence, const Observation *observation)
{
    index_changes(evidence);
    const Access *access = observation->access;
    /* Opening for both reading and writing gives two accesses, in either order. */
    bool may_be_first_half = access->created || !evidence->record->trace->knows_creation;
    size_t last = may_be_first_half ? observation->index + 1 : observation->index;
    return owns(evidence, access_path(access), last + 1);
}
