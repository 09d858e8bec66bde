#include "bazel/log/exec_log.h"

#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "bazel/log/compact.h"
#include "proto/codec/json.h"
#include "proto/codec/map.h"
#include "proto/codec/message.h"
#include "proto/codec/stream.h"
#include "proto/codec/wire.h"

enum {
    MOST_ENTRY_BYTES = 1 << 30,
    ENOUGH_TO_RECOGNISE = 256,
};

struct ExecLog {
    Arena *arena;  /* the caller's */
    Arena lasting; /* until the log is closed */
    Arena passing; /* until the next spawn */
    const char *path;
    Stream stream;
    enum {
        LOG_BINARY,
        LOG_COMPACT,
        LOG_JSON,
    } format;
    bool proven; /* an entry has been read, so this is a log */

    CompactIndex index;
    const CompactEntry__Spawn *compact; /* while the spawn is only an outline of it */
    LoggedSpawn *spawn;
};

static int fail_at_entry(const ExecLog *log, Error *error)
{
    return error_wrap(error, "%s: %sat offset %" PRIu64 "%s", log->path,
                      log->proven ? "" : "not a whole execution log of Bazel's: ",
                      log->stream.message_offset, log->stream.zstd ? " after decompression" : "");
}

/* Takes one character as a byte, or gives -1 if it is beyond Latin-1. */
static int take_byte(const char **text)
{
    uint32_t code = 0;
    size_t length = utf8_decode(*text, strnlen(*text, 2), &code);
    *text += length;
    return length && code <= 0xff ? (int)code : -1;
}

static bool hides_utf8(const char *text)
{
    while (*text) {
        char bytes[4];
        size_t length = 0;
        for (uint32_t code; !utf8_decode(bytes, length, &code);) {
            int byte = length < sizeof(bytes) ? take_byte(&text) : -1;
            if (byte < 0)
                return false;
            bytes[length++] = byte;
        }
    }
    return true;
}

/*
 * Bazel holds each byte of a string as one Latin-1 character, and logs "ï" as "Ã¯". A string that
 * does not turn back into UTF-8 is left alone, since it may come from a Bazel that logs proper
 * text.
 */
static const char *restore_bytes(const void *arena, const char *text)
{
    const char *rest = text;
    while ((signed char)*rest > 0)
        rest++;
    if (!*rest || !hides_utf8(rest))
        return text;
    Text bytes = text_new((Arena *)arena);
    while (*text)
        text_add_char(&bytes, take_byte(&text));
    return bytes.bytes;
}

/* Decodes an entry in the log's format. NULL on failure. */
static void *decode(Arena *arena, bool json, const ProtobufCMessageDescriptor *type, Wire wire,
                    Error *error)
{
    void *entry =
        json ? json_decode_foreign(arena, type, (const char *)wire.next, wire_left(&wire), error)
             : message_decode(arena, type, wire.next, wire_left(&wire), error);
    return entry ? message_map_strings(arena, entry, restore_bytes, arena) : NULL;
}

static int accept_spawn(ExecLog *log, LoggedSpawn *spawn, Error *error)
{
    if (spawn && spawn->n_command_args == 0 && !*spawn->mnemonic)
        return error_set(error, EINVAL, "the entry has neither a command nor a mnemonic");
    log->spawn = spawn;
    return spawn ? 1 : -1;
}

static bool has_id(Wire wire)
{
    for (WireField field; wire_left(&wire) && !wire_read_field(&wire, &field);)
        if (field.number == 1)
            return true;
    return false;
}

static int read_compact(ExecLog *log, Wire wire, Error *error)
{
    /* Only the invocation, and what has an id, can be needed by a later entry. */
    Arena *arena = has_id(wire) || !log->index.invocation ? &log->lasting : &log->passing;
    CompactEntry *entry = decode(arena, false, &compact_entry__descriptor, wire, error);
    if (!entry)
        return -1;
    if (entry->kind_case == COMPACT_ENTRY__KIND_SPAWN && log->index.invocation) {
        log->compact = entry->spawn;
        return accept_spawn(log, compact_outline(arena, &log->index, entry->spawn, error), error);
    }
    if (arena == &log->lasting && compact_add(arena, &log->index, entry, error) < 0)
        return -1;
    return 1;
}

/* Reads one entry, which need not be a spawn. Returns 1, or 0 at the end, or -1. */
static int read_entry(ExecLog *log, Error *error)
{
    bool json = log->format == LOG_JSON;
    Wire wire;
    int status = json ? stream_next_json(&log->stream, MOST_ENTRY_BYTES, &wire, error)
                      : stream_next_delimited(&log->stream, MOST_ENTRY_BYTES, &wire, error);
    if (status <= 0)
        return status;
    if (log->format == LOG_COMPACT)
        return read_compact(log, wire, error);
    return accept_spawn(log, decode(&log->passing, json, &logged_spawn__descriptor, wire, error),
                        error);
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
        log->format = LOG_JSON;
    else if (is_compact(&log->stream))
        log->format = LOG_COMPACT;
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
        int status = read_entry(log, error);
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
    return exec_log_expand(log, error) < 0 ? NULL : message_copy(log->arena, &log->spawn->base);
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
