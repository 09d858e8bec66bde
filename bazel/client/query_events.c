#include "bazel/client/query_events.h"

#include "base/file.h"
#include "bazel/client/query.pb-c.h"
#include "proto/codec/message.h"
#include "proto/codec/wire.h"

enum {
    LARGEST_EVENT_FILE = 1 << 30
};

static bool is_success(const BuildEvent *event)
{
    if (event->completed)
        return event->completed->success;
    return event->test_summary &&
           event->test_summary->status == BUILD_EVENT__TEST_SUMMARY__STATUS__PASSED;
}

static void take_event(Arena *arena, BuildEvents *events, const BuildEvent *event)
{
    int reason = event->aborted ? event->aborted->reason : BUILD_EVENT__ABORTED__REASON__OTHER;
    if (reason == BUILD_EVENT__ABORTED__REASON__LOADING_FAILURE ||
        reason == BUILD_EVENT__ABORTED__REASON__ANALYSIS_FAILURE)
        table_insert_bytes(arena, &events->unanalysed, event->id.data, event->id.len, NULL);
    if (event->configured.len)
        table_insert_bytes(arena, &events->targets, event->id.data, event->id.len, NULL);
    if (is_success(event))
        table_insert_bytes(arena, &events->successes, event->id.data, event->id.len, NULL);
    events->complete = event->last_message;
}

int build_events_read(Arena *arena, const char *path, BuildEvents *out, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Text text;
    if (file_read(&scratch, path, LARGEST_EVENT_FILE, &text, error) < 0)
        return -1;
    BuildEvents events = {0};
    Wire wire = {(const uint8_t *)text.bytes, (const uint8_t *)text.bytes + text.length};
    while (wire_left(&wire)) {
        uint64_t length;
        if (wire_read_varint(&wire, &length) || length > wire_left(&wire))
            return error_set(error, EINVAL, "%s is cut short", path);
        const BuildEvent *event =
            message_decode(&scratch, &build_event__descriptor, wire.next, length, error);
        if (!event)
            return error_wrap(error, "%s", path);
        take_event(arena, &events, event);
        wire.next += length;
    }
    *out = events;
    return 0;
}

static bool is_subset(const Table *part, const Table *whole)
{
    FOR_EACH_ENTRY (entry, part)
        if (!table_find_bytes(whole, entry->key, entry->length))
            return false;
    return true;
}

bool build_events_still_analyse(const BuildEvents *now, const BuildEvents *before)
{
    return now->complete && is_subset(&before->targets, &now->targets) &&
           is_subset(&now->unanalysed, &before->unanalysed);
}

bool build_events_still_succeed(const BuildEvents *now, const BuildEvents *before)
{
    return now->complete && is_subset(&before->successes, &now->successes);
}
