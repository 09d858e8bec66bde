#include "audit/index/compact.h"

#include <stdlib.h>

enum {
    /* Less is not worth the trouble. */
    LEAST_GROWTH_IN_BYTES = 4 << 20,
    LEAST_GROWTH_IN_SPAWNS = 1000,
    ACTIONS_IN_AN_UPDATE = 256,
};

typedef struct {
    Index *old, *fresh;
    uint64_t most_blob_bytes;
} Compaction;

/* Bytes cost room. Spawns cost every build time, since it reads the whole log. */
bool index_wants_compacting(const Index *index)
{
    size_t live = 0;
    FOR_EACH_ENTRY (entry, &index->actions) {
        const IndexedAction *action = entry->value;
        live += action->spawns.count + action->earlier.count;
    }
    const IndexLog *log = &index->log;
    return !log->lost &&
           (log->log_size + log->blobs_size > 2 * log->size_when_new + LEAST_GROWTH_IN_BYTES ||
            index->logged_spawns > 2 * live + LEAST_GROWTH_IN_SPAWNS);
}

/* Says whether it was copied just now. */
static bool copy_blob(const Compaction *compaction, uint64_t id)
{
    SCOPED_ARENA Arena scratch = arena_like(compaction->old->arena);
    Index *fresh = compaction->fresh;
    return fresh->log.blobs_size + fresh->pending_blobs.length < compaction->most_blob_bytes &&
           !index_has_blob(fresh, id) &&
           index_put_frame(fresh, id, index_get_frame(compaction->old, &scratch, id));
}

static void copy_parts(const Compaction *compaction, Arena *arena, uint64_t id)
{
    Index *old = compaction->old;
    const KeyParts *parts = copy_blob(compaction, id)
                                ? index_get_message(old, arena, id, &key_parts__descriptor)
                                : NULL;
    for (size_t i = 0; parts && i < parts->n_groups; i++) {
        if (!copy_blob(compaction, parts->groups[i]))
            continue;
        const InputRun *group =
            index_get_message(old, arena, parts->groups[i], &input_run__descriptor);
        for (size_t j = 0; group && j < group->n_runs; j++)
            copy_blob(compaction, group->runs[j]);
    }
}

static void copy_spawns(const Compaction *compaction, const IndexedSpawns *spawns, bool is_current)
{
    FOR_EACH (const IndexedSpawn *old, *spawns) {
        SCOPED_ARENA Arena scratch = arena_like(compaction->old->arena);
        IndexedSpawn spawn = *old;
        ObservedInputs facts = index_facts_of(compaction->old, &scratch, &spawn);
        FOR_EACH (const ObservedInput *fact, facts)
            index_question(compaction->fresh, fact)->sighting =
                index_question(compaction->old, fact)->sighting;
        index_set_facts(compaction->fresh, &scratch, &spawn, &facts);
        index_put_spawn(compaction->fresh, &spawn);
        copy_parts(compaction, &scratch, spawn.parts);
        const uint64_t evidence[] = {spawn.diagnosis, spawn.record, spawn.missed, spawn.outdated};
        for (size_t j = 0; is_current && j < COUNT_OF(evidence); j++)
            copy_blob(compaction, evidence[j]);
    }
}

static int compare_latest_first(const void *left, const void *right)
{
    return COMPARE((*(IndexedAction *const *)right)->build, (*(IndexedAction *const *)left)->build);
}

static int copy_actions(const Compaction *compaction, Arena *arena, Error *error)
{
    const Table *all = &compaction->old->actions;
    IndexedAction **actions = ARENA_ARRAY(arena, IndexedAction *, all->count);
    for (size_t i = 0; i < all->count; i++)
        actions[i] = all->entries[i].value;
    qsort(actions, all->count, sizeof(*actions), compare_latest_first);
    for (size_t i = 0; i < all->count; i++) {
        const IndexedAction *action = actions[i];
        copy_spawns(compaction, &action->earlier, false);
        copy_spawns(compaction, &action->spawns, true);
        index_settle(compaction->fresh, action->primary_output, action->build, action->identity);
        if ((i + 1) % ACTIONS_IN_AN_UPDATE == 0 && index_flush(compaction->fresh, error) < 0)
            return -1;
    }
    compaction->fresh->pending.build = compaction->old->build;
    return index_flush(compaction->fresh, error);
}

int index_compact(Index *index, uint64_t most_blob_bytes, Error *error)
{
    SCOPED_ARENA Arena arena = arena_like(index->arena);
    IndexLog log;
    int result = index_log_begin_anew(&arena, &index->log, &log, error);
    Compaction compaction = {index, index_new(&arena, &index->places, log), most_blob_bytes};
    compaction.fresh->log.lost =
        result < 0 || copy_actions(&compaction, &arena, error) < 0 || compaction.fresh->log.lost;
    result = index_log_replace(&arena, &index->log, &compaction.fresh->log, error);
    index_close(compaction.fresh);
    return result;
}
