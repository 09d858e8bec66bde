#include "bazel/log/exec_log.h"

#include <inttypes.h>
#include <string.h>

#include "bazel/log/compact.h"
#include "bazel/log/latin1.h"
#include "bazel/log/stream.h"
#include "proto/codec/json.h"
#include "proto/codec/message.h"
#include "proto/codec/wire.h"

enum {
    MOST_ENTRY_BYTES = 1 << 30,
    LONGEST_VARINT = 10,
    ENOUGH_TO_RECOGNISE = 256,
};

struct ExecLog {
    Arena *arena;  /* the caller's */
    Arena lasting; /* until the log is closed */
    Arena passing; /* until the next spawn */
    const char *path;
    Stream stream;
    /* Reads one entry, which need not be a spawn. Returns 1, or 0 at the end, or -1. */
    int (*read_entry)(ExecLog *log, Error *error);
    uint64_t entry_offset;
    bool proven; /* an entry has been read, so this is a log */

    CompactIndex index;
    const CompactEntry__Spawn *compact; /* while the spawn is only an outline of it */
    LoggedSpawn *spawn;
};

static int fail_at_entry(const ExecLog *log, Error *error)
{
    return error_wrap(error, "%s: %sat offset %" PRIu64 "%s", log->path,
                      log->proven ? "" : "not a whole execution log of Bazel's: ",
                      log->entry_offset, log->stream.zstd ? " after decompression" : "");
}

/* A message that follows its length. It stays in the window until the stream is read again. */
static int read_delimited(Stream *stream, Wire *out, Error *error)
{
    int status = stream_need(stream, 1, error);
    if (status <= 0)
        return status;
    if (stream_need(stream, LONGEST_VARINT, error) < 0)
        return -1;
    const uint8_t *start = (const uint8_t *)stream_bytes(stream);
    Wire wire = {start, start + stream_length(stream)};
    uint64_t length;
    const char *fault = wire_read_varint(&wire, &length);
    if (fault)
        return error_set(error, EINVAL, "the entry's length %s", fault);
    if (length > MOST_ENTRY_BYTES)
        return error_set(error, EFBIG, "an entry of %" PRIu64 " bytes is over the limit of %d MiB",
                         length, MOST_ENTRY_BYTES >> 20);
    stream_skip(stream, wire.next - start);

    status = stream_need(stream, length, error);
    if (status < 0)
        return -1;
    if (status == 0)
        return error_set(error, EINVAL, "an entry of %" PRIu64 " bytes is cut short after %zu",
                         length, stream_length(stream));
    start = (const uint8_t *)stream_bytes(stream);
    *out = (Wire){start, start + length};
    stream_skip(stream, length);
    return 1;
}

static int accept_spawn(ExecLog *log, LoggedSpawn *spawn, Error *error)
{
    if (spawn && spawn->n_command_args == 0 && !*spawn->mnemonic)
        return error_set(error, EINVAL, "the entry has neither a command nor a mnemonic");
    log->spawn = spawn;
    return spawn ? 1 : -1;
}

static int read_binary(ExecLog *log, Error *error)
{
    Wire wire;
    int status = read_delimited(&log->stream, &wire, error);
    if (status <= 0)
        return status;
    LoggedSpawn *spawn = message_decode(&log->passing, &logged_spawn__descriptor, wire.next,
                                        wire_left(&wire), error);
    return accept_spawn(log, latin1_restore(spawn), error);
}

static bool has_id(Wire wire)
{
    for (WireField field; wire_left(&wire) && !wire_read_field(&wire, &field);)
        if (field.number == 1)
            return true;
    return false;
}

static int read_compact(ExecLog *log, Error *error)
{
    Wire wire;
    int status = read_delimited(&log->stream, &wire, error);
    if (status <= 0)
        return status;
    /* Only the invocation, and what has an id, can be needed by a later entry. */
    Arena *arena = has_id(wire) || !log->index.invocation ? &log->lasting : &log->passing;
    CompactEntry *entry =
        message_decode(arena, &compact_entry__descriptor, wire.next, wire_left(&wire), error);
    if (!latin1_restore(entry))
        return -1;
    if (entry->kind_case == COMPACT_ENTRY__KIND_SPAWN && log->index.invocation) {
        log->compact = entry->spawn;
        return accept_spawn(log, compact_outline(arena, &log->index, entry->spawn, error), error);
    }
    if (arena == &log->lasting && compact_add(arena, &log->index, entry, error) < 0)
        return -1;
    return 1;
}

static int read_json(ExecLog *log, Error *error)
{
    Stream *stream = &log->stream;
    int status;
    while ((status = stream_need(stream, 1, error)) > 0 && json_is_blank(*stream_bytes(stream)))
        stream_skip(stream, 1);
    log->entry_offset = stream->offset;
    if (status <= 0)
        return status;
    if (*stream_bytes(stream) != '{')
        return error_set(error, EINVAL, "expected a JSON object");

    JsonExtent extent = {0};
    while (!json_find_end(&extent, stream_bytes(stream), stream_length(stream))) {
        if (extent.length > MOST_ENTRY_BYTES)
            return error_set(error, EFBIG, "an entry is over the limit of %d MiB",
                             MOST_ENTRY_BYTES >> 20);
        status = stream_need(stream, extent.length + 1, error);
        if (status < 0)
            return -1;
        if (status == 0)
            return error_set(error, EINVAL, "an entry is cut short after %zu bytes", extent.length);
    }
    LoggedSpawn *spawn = json_decode_foreign(&log->passing, &logged_spawn__descriptor,
                                             stream_bytes(stream), extent.length, error);
    stream_skip(stream, extent.length);
    return accept_spawn(log, latin1_restore(spawn), error);
}

/* A binary log whose first entry has 123 bytes starts with "{" and a line end, as JSON does. */
static bool is_json(ExecLog *log)
{
    const char *bytes = stream_bytes(&log->stream);
    size_t length = (uint8_t)bytes[0];
    if (bytes[strspn(bytes, " \t\r\n")] != '{')
        return false;
    Error ignored;
    const LoggedSpawn *spawn =
        length < stream_length(&log->stream)
            ? message_decode(&log->passing, &logged_spawn__descriptor, bytes + 1, length, &ignored)
            : NULL;
    return !spawn || !spawn->n_command_args || !*spawn->mnemonic;
}

/* After its length, a compact log starts with an id or the invocation; a spawn with its command. */
static bool is_compact(const Stream *stream)
{
    const uint8_t *start = (const uint8_t *)stream_bytes(stream);
    Wire wire = {start, start + stream_length(stream)};
    uint64_t length, tag;
    return !wire_read_varint(&wire, &length) && !wire_read_varint(&wire, &tag) &&
           (tag == (1 << 3 | PROTOBUF_C_WIRE_TYPE_VARINT) ||
            tag == (2 << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED));
}

static int recognise_format(ExecLog *log, Error *error)
{
    if (stream_open(&log->lasting, log->path, &log->stream, error) < 0)
        return error_wrap(error, "%s", log->path);
    if (stream_need(&log->stream, ENOUGH_TO_RECOGNISE, error) < 0)
        return fail_at_entry(log, error);
    if (is_json(log))
        log->read_entry = read_json;
    else if (is_compact(&log->stream))
        log->read_entry = read_compact;
    else
        log->read_entry = read_binary;
    return 0;
}

ExecLog *exec_log_open(Arena *arena, const char *path, Error *error)
{
    ExecLog *log = ARENA_NEW(arena, ExecLog);
    log->arena = arena;
    log->lasting = log->passing = arena_like(arena);
    log->path = path;
    if (recognise_format(log, error) < 0)
        exec_log_close(&log);
    return log;
}

int exec_log_next(ExecLog *log, const LoggedSpawn **out, Error *error)
{
    for (log->spawn = NULL; !log->spawn; log->proven = true) {
        arena_release(&log->passing);
        log->entry_offset = log->stream.offset;
        int status = log->read_entry(log, error);
        if (status <= 0)
            return status < 0 ? fail_at_entry(log, error) : 0;
    }
    *out = log->spawn;
    return 1;
}

int exec_log_expand(ExecLog *log, Error *error)
{
    const CompactEntry__Spawn *compact = log->compact;
    log->compact = NULL;
    if (compact && compact_expand(&log->passing, &log->index, compact, log->spawn, error) < 0)
        return fail_at_entry(log, error);
    return 0;
}

int exec_log_expand_outputs(ExecLog *log, Error *error)
{
    if (log->compact &&
        compact_expand_outputs(&log->passing, &log->index, log->compact, log->spawn, error) < 0)
        return fail_at_entry(log, error);
    return 0;
}

LoggedSpawn *exec_log_keep(ExecLog *log, Error *error)
{
    if (exec_log_expand(log, error) < 0)
        return NULL;
    Text copy = text_new(&log->passing);
    message_encode(&log->spawn->base, &copy);
    return message_decode(log->arena, &logged_spawn__descriptor, copy.bytes, copy.length, error);
}

void exec_log_close(ExecLog **log)
{
    if (!*log)
        return;
    stream_close(&(*log)->stream);
    arena_release(&(*log)->passing);
    arena_release(&(*log)->lasting);
    *log = NULL;
}
