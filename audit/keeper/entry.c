#include "audit/keeper/entry.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "proto/codec/message.h"
#include "proto/store/frame.h"
#include "proto/store/record_file.h"

const char *entry_key(Arena *arena, const char *topic, uint64_t first, uint64_t second,
                      uint64_t third)
{
    return arena_printf(arena, "spinney %s %" PRIx64 " %" PRIx64 " %" PRIx64, topic, first, second,
                        third);
}

const char *entry_counterpart_key(Arena *arena, const Action *action)
{
    return entry_key(arena, "target", record_target_key(action->label), record_action_key(action),
                     0);
}

ProtobufCBinaryData entry_encode(Arena *arena, const ProtobufCMessage *message)
{
    Text bytes = text_new(arena), frame = text_new(arena);
    message_encode(message, &bytes);
    Error too_large;
    frame_encode((FrameHeader){.kind = FRAME_EVIDENCE}, &bytes, &frame, &too_large);
    return (ProtobufCBinaryData){frame.length, (uint8_t *)frame.bytes};
}

static void *decode(Arena *arena, const ProtobufCMessageDescriptor *type, ProtobufCBinaryData bytes)
{
    Error damage;
    return frame_decode(arena, FRAME_EVIDENCE, type, bytes.data, bytes.len, &damage);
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
    for (size_t i = 0; i < run->n_observed; i++)
        if (!is_sound_input(run->observed[i]))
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
    CacheEntry *entry = decode(arena, &cache_entry__descriptor, bytes);
    if (!entry || (entry->parts && !entry->parts->action) || entry->n_runs == 0 ||
        entry->n_runs > ENTRY_MOST_RUNS)
        return NULL;
    FOR_EACH_OF (const CachedRun *run, entry, runs)
        if (!is_sound_run(run))
            return NULL;
    return entry;
}

InputRun *entry_decode_group(Arena *arena, ProtobufCBinaryData bytes)
{
    return decode(arena, &input_run__descriptor, bytes);
}
