/* jansson quotes each string. Its tree of a whole message would take ten times the text. */
#include "proto/codec/json.h"

#include <inttypes.h>
#include <jansson.h>

#include "base/file.h"
#include "base/table.h"
#include "proto/codec/field.h"
#include "proto/codec/json_text.h"
#include "proto/codec/message.h"

enum {
    FLUSH_SIZE = 256 << 10
};

typedef struct {
    Text *out;
    int fd;      /* takes the text whenever there is enough of it; or -1 */
    int failure; /* the errno of the first write that failed */
    int depth;
} JsonWriter;

static int append(const char *bytes, size_t length, void *text)
{
    text_add_bytes(text, bytes, length);
    return 0;
}

static void flush(JsonWriter *writer)
{
    if (!writer->failure && fd_write_all(writer->fd, writer->out->bytes, writer->out->length) < 0)
        writer->failure = errno;
    text_cut(writer->out, 0);
}

static void new_line(JsonWriter *writer)
{
    if (writer->fd >= 0 && writer->out->length >= FLUSH_SIZE)
        flush(writer);
    text_add_char(writer->out, '\n');
    for (int i = 0; i < writer->depth; i++)
        text_add(writer->out, "  ");
}

/* Begins a member of a list or an object. `written` counts them. */
static void begin_member(JsonWriter *writer, size_t *written)
{
    if ((*written)++)
        text_add_char(writer->out, ',');
    else
        writer->depth++;
    new_line(writer);
}

static void end_members(JsonWriter *writer, size_t written, char bracket)
{
    if (written) {
        writer->depth--;
        new_line(writer);
    }
    text_add_char(writer->out, bracket);
}

static void write_message(JsonWriter *writer, const ProtobufCMessage *message);

static void write_string(Text *out, Arena *scratch, const char *string)
{
    json_auto_t *quoted = json_string(json_escape_bytes(scratch, string ?: ""));
    if (json_dump_callback(quoted, append, out, JSON_ENCODE_ANY) < 0)
        arena_exhausted(scratch);
}

static void write_value(JsonWriter *writer, Arena *scratch, Field *field, const void *value)
{
    Text *out = writer->out;
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return write_message(writer, *(const ProtobufCMessage *const *)value);
    case PROTOBUF_C_TYPE_STRING:
        return write_string(out, scratch, *(const char *const *)value);
    case PROTOBUF_C_TYPE_BYTES:
        return write_string(out, scratch, json_base64(scratch, value));
    case PROTOBUF_C_TYPE_ENUM:
        return write_string(out, scratch,
                            message_enum_name(scratch, field->descriptor, *(const int *)value));
    case PROTOBUF_C_TYPE_BOOL:
        return text_add(out, *(const protobuf_c_boolean *)value ? "true" : "false");
    case PROTOBUF_C_TYPE_UINT32:
        return text_printf(out, "%" PRIu32, *(const uint32_t *)value);
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        /* Many readers refuse a number that does not fit a signed 64-bit integer. */
        if (*(const uint64_t *)value > INT64_MAX)
            return text_printf(out, "\"%" PRIu64 "\"", *(const uint64_t *)value);
        return text_printf(out, "%" PRIu64, *(const uint64_t *)value);
    default:
        return text_printf(out, "%" PRId64,
                           field_value_size(field) == sizeof(int64_t) ? *(const int64_t *)value
                                                                      : *(const int32_t *)value);
    }
}

/* The binary form may repeat a key, and then the last entry counts. */
static void write_map(JsonWriter *writer, Arena *scratch, ProtobufCMessage *const *entries,
                      size_t count)
{
    Table last = {0};
    const void *key, *value;
    FOR_EACH_IN (const ProtobufCMessage *entry, entries, count) {
        field_values(entry, &entry->descriptor->fields[0], &key);
        table_put(scratch, &last, *(const char *const *)key, entry);
    }
    text_add_char(writer->out, '{');
    size_t written = 0;
    while (written < last.count) {
        const ProtobufCMessage *entry = last.entries[written].value;
        Field *fields = entry->descriptor->fields;
        begin_member(writer, &written);
        field_values(entry, &fields[0], &key);
        write_value(writer, scratch, &fields[0], key);
        text_add(writer->out, ": ");
        if (field_values(entry, &fields[1], &value))
            write_value(writer, scratch, &fields[1], value);
        else
            text_add(writer->out, "null");
    }
    end_members(writer, written, '}');
}

static void write_list(JsonWriter *writer, Arena *scratch, Field *field, const char *values,
                       size_t count)
{
    text_add_char(writer->out, '[');
    size_t written = 0;
    for (size_t i = 0; i < count; i++) {
        begin_member(writer, &written);
        write_value(writer, scratch, field, values + i * field_value_size(field));
    }
    end_members(writer, written, ']');
}

static void write_message(JsonWriter *writer, const ProtobufCMessage *message)
{
    SCOPED_ARENA Arena scratch = arena_like(writer->out->arena);
    text_add_char(writer->out, '{');
    size_t written = 0;
    FOR_EACH_OF (Field *field, message->descriptor, fields) {
        const void *values;
        size_t count = field_values(message, field, &values);
        if (!count && field->label != PROTOBUF_C_LABEL_REPEATED)
            continue;
        char name[FIELD_NAME_SIZE];
        begin_member(writer, &written);
        text_printf(writer->out, "\"%s\": ", field_json_name(field, name));
        if (field_is_map(field))
            write_map(writer, &scratch, values, count);
        else if (field->label == PROTOBUF_C_LABEL_REPEATED)
            write_list(writer, &scratch, field, values, count);
        else
            write_value(writer, &scratch, field, values);
    }
    end_members(writer, written, '}');
}

void json_encode(const ProtobufCMessage *message, Text *out)
{
    write_message(&(JsonWriter){.out = out, .fd = -1}, message);
    text_add_char(out, '\n');
}

int json_write(Arena *arena, int fd, const void *message)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Text text = text_new(&scratch);
    JsonWriter writer = {.out = &text, .fd = fd};
    write_message(&writer, message);
    text_add_char(&text, '\n');
    flush(&writer);
    errno = writer.failure;
    return writer.failure ? -1 : 0;
}
