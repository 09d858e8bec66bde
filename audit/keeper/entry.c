#include "audit/keeper/entry.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/list.h"
#include "proto/store/record_file.h"

const char *entry_key(Arena *arena, const char *topic, XXH128_hash_t hash, uint64_t profile)
{
    return arena_printf(arena, "spinney %s %" PRIx64 " %" PRIx64 " %" PRIx64, topic, hash.high64,
                        hash.low64, profile);
}

const char *entry_counterpart_key(Arena *arena, const Action *action)
{
    XXH128_hash_t hash = {record_action_key(action), record_target_key(action->label)};
    return entry_key(arena, "target", hash, 0);
}

static bool is_sound_input(ObservedInput *input)
{
    input->stamp = 0;
    bool is_absolute = *input->path == '/';
    return (unsigned)input->place <= OBSERVED_INPUT__PLACE__INPUT &&
           (unsigned)input->aspect <= OBSERVED_INPUT__ASPECT__TWIN &&
           is_absolute == (input->place == OBSERVED_INPUT__PLACE__HOST) &&
           strlen(input->path) < PATH_MAX;
}

static bool is_sound_run(const CachedRun *run)
{
    FOR_EACH_OF (ObservedInput *input, run, observed)
        if (!is_sound_input(input))
            return false;
    for (size_t i = 0; run->diagnosis && i < run->diagnosis->n_findings; i++) {
        Finding__Level level = run->diagnosis->findings[i]->level;
        if (level != FINDING__LEVEL__WARNING && level != FINDING__LEVEL__ERROR)
            return false;
    }
    return true;
}

CacheEntry *entry_decode(Arena *arena, ProtobufCBinaryData bytes)
{
    CacheEntry *entry = evidence_decode(arena, &cache_entry__descriptor, bytes);
    if (!entry || (entry->parts && !entry->parts->action) || entry->n_runs == 0 ||
        entry->n_runs > ENTRY_MOST_RUNS)
        return NULL;
    FOR_EACH_OF (const CachedRun *run, entry, runs)
        if (!is_sound_run(run))
            return NULL;
    return entry;
}
