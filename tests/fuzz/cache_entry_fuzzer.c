/* What anybody may put in a shared cache: an action's entry, and the Records in it. */
#include "audit/index/travel.h"
#include "audit/keeper/entry.h"
#include "audit/why/changes.h"
#include "proto/store/frame.h"
#include "tests/fuzz/fuzz.h"

/* No mutation gets past a checksum, so the input holds messages, and their frames are made here. */
static ProtobufCBinaryData framed(Arena *arena, const void *bytes, size_t size)
{
    Text message = text_new(arena), frame = text_new(arena);
    text_add_bytes(&message, bytes, size);
    if (frame_encode((FrameHeader){.kind = FRAME_EVIDENCE}, &message, &frame, &(Error){0}) < 0)
        abort();
    return (ProtobufCBinaryData){frame.length, (uint8_t *)frame.bytes};
}

static void judge_run(Arena *arena, const CachedRun *run, const Action *action)
{
    for (size_t i = 0; i < run->n_observed; i++)
        state_display(arena, run->observed[i]);
    ProtobufCBinaryData frame = framed(arena, run->record.data, run->record.len);
    const Record *record = travel_unpack(arena, frame, action, "/nonexistent/home");
    if (record)
        travel_diagnosis(arena, diagnose(arena, record, &(DiagnoseOptions){0}));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    const CacheEntry *entry = entry_decode(&arena, framed(&arena, data, size));
    if (!entry)
        return 0;
    Action ours = ACTION__INIT;
    ours.workspace = ours.exec_root = "/nonexistent/workspace";
    ours.output_base = "/nonexistent/base";
    Changes changes = CHANGES__INIT;
    if (entry->parts)
        changes_in_action(&arena, entry->parts->action, &ours, &changes);
    for (size_t i = 0; i < changes.n_changes; i++)
        change_in_words(&arena, changes.changes[i]);
    for (size_t i = 0; i < entry->n_runs; i++)
        judge_run(&arena, entry->runs[i], &ours);
    return 0;
}
