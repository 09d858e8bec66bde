#include "bazel/client/query_analysis.h"

#include "base/file.h"
#include "bazel/client/query.pb-c.h"
#include "proto/codec/message.h"
#include "proto/codec/wire.h"

enum {
    LARGEST_EVENT_FILE = 1 << 30
};

Strings bazel_analysis_options(Arena *arena, const char *events_path)
{
    static const char *const fixed[] = {
        "--nobuild",
        "--keep_going",
        "--bes_backend=",
        "--build_event_json_file=",
        "--build_event_text_file=",
        "--profile=/dev/null",
    };
    Strings options = {0};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        strings_add(arena, &options, fixed[i]);
    strings_add(arena, &options, arena_printf(arena, "--build_event_binary_file=%s", events_path));
    return options;
}

static void take_event(Arena *arena, BazelAnalysis *analysis, const BuildEvent *event)
{
    int reason = event->aborted ? event->aborted->reason : BUILD_EVENT__ABORTED__REASON__OTHER;
    if (reason == BUILD_EVENT__ABORTED__REASON__LOADING_FAILURE ||
        reason == BUILD_EVENT__ABORTED__REASON__ANALYSIS_FAILURE)
        table_insert_bytes(arena, &analysis->failures, event->id.data, event->id.len, NULL);
    if (event->configured.len)
        table_insert_bytes(arena, &analysis->targets, event->id.data, event->id.len, NULL);
    analysis->complete = event->last_message;
}

int bazel_analysis_read(Arena *arena, const char *events_path, BazelAnalysis *out, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Text text;
    if (file_read(&scratch, events_path, LARGEST_EVENT_FILE, &text, error) < 0)
        return -1;
    BazelAnalysis analysis = {0};
    Wire wire = {(const uint8_t *)text.bytes, (const uint8_t *)text.bytes + text.length};
    while (wire_left(&wire)) {
        uint64_t length;
        if (wire_read_varint(&wire, &length) || length > wire_left(&wire))
            return error_set(error, EINVAL, "%s is cut short", events_path);
        const BuildEvent *event =
            message_decode(&scratch, &build_event__descriptor, wire.next, length, error);
        if (!event)
            return error_wrap(error, "%s", events_path);
        take_event(arena, &analysis, event);
        wire.next += length;
    }
    *out = analysis;
    return 0;
}

static bool is_subset(const Table *part, const Table *whole)
{
    for (size_t i = 0; i < part->count; i++)
        if (!table_find_bytes(whole, part->entries[i].key, part->entries[i].length))
            return false;
    return true;
}

bool bazel_analysis_is_as_good(const BazelAnalysis *now, const BazelAnalysis *before)
{
    return now->complete && is_subset(&before->targets, &now->targets) &&
           is_subset(&now->failures, &before->failures);
}
