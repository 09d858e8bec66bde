#include "proto/codec/json.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

#include "proto/codec/field.h"
#include "proto/codec/json_text.h"
#include "proto/codec/message.h"

static json_t *encode_message(Arena *arena, const ProtobufCMessage *message);

static json_t *encode_real(double value)
{
    if (isfinite(value))
        return json_real(value);
    if (isnan(value))
        return json_string("NaN");
    return json_string(value > 0 ? "Infinity" : "-Infinity");
}

static json_t *encode_value(Arena *arena, Field *field, const void *value)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return encode_message(arena, *(const ProtobufCMessage *const *)value);
    case PROTOBUF_C_TYPE_STRING:
        return json_string(json_escape_bytes(arena, *(const char *const *)value ?: ""));
    case PROTOBUF_C_TYPE_BYTES:
        return json_string(json_base64(arena, value));
    case PROTOBUF_C_TYPE_ENUM:
        return json_string(message_enum_name(arena, field->descriptor, *(const int *)value));
    case PROTOBUF_C_TYPE_BOOL:
        return json_boolean(*(const protobuf_c_boolean *)value);
    case PROTOBUF_C_TYPE_FLOAT:
        return encode_real(*(const float *)value);
    case PROTOBUF_C_TYPE_DOUBLE:
        return encode_real(*(const double *)value);
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_FIXED32:
        return json_integer(*(const uint32_t *)value);
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        if (*(const uint64_t *)value > INT64_MAX)
            return json_sprintf("%" PRIu64, *(const uint64_t *)value);
        return json_integer(*(const int64_t *)value);
    default:
        return json_integer(field_value_size(field) == sizeof(int64_t) ? *(const int64_t *)value
                                                                       : *(const int32_t *)value);
    }
}

/* jansson takes NULL for an object or a value and fails, so this one check covers both. */
static void require(const Arena *arena, int result)
{
    if (result < 0)
        arena_exhausted(arena);
}

static json_t *encode_map(Arena *arena, const ProtobufCMessage *const *entries, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++) {
        Field *fields = entries[i]->descriptor->fields;
        const void *key, *value;
        field_values(entries[i], &fields[0], &key);
        bool present = field_values(entries[i], &fields[1], &value);
        const char *name = json_escape_bytes(arena, *(const char *const *)key);
        json_t *encoded = present ? encode_value(arena, &fields[1], value) : json_null();
        require(arena, json_object_set_new(object, name, encoded));
    }
    return object;
}

static json_t *encode_list(Arena *arena, Field *field, const char *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *encoded = encode_value(arena, field, values + i * field_value_size(field));
        require(arena, json_array_append_new(list, encoded));
    }
    return list;
}

static json_t *encode_message(Arena *arena, const ProtobufCMessage *message)
{
    json_t *object = json_object();
    for (size_t i = 0; i < message->descriptor->n_fields; i++) {
        Field *field = &message->descriptor->fields[i];
        const void *values;
        size_t count = field_values(message, field, &values);
        json_t *encoded;
        if (field_is_map(field))
            encoded = encode_map(arena, values, count);
        else if (field->label == PROTOBUF_C_LABEL_REPEATED)
            encoded = encode_list(arena, field, values, count);
        else if (count)
            encoded = encode_value(arena, field, values);
        else
            continue;
        char name[FIELD_NAME_SIZE];
        require(arena, json_object_set_new(object, field_json_name(field, name), encoded));
    }
    return object;
}

static int append(const char *bytes, size_t length, void *text)
{
    text_add_bytes(text, bytes, length);
    return 0;
}

void json_encode(const ProtobufCMessage *message, Text *out)
{
    SCOPED_ARENA Arena scratch = arena_like(out->arena);
    json_auto_t *root = encode_message(&scratch, message);
    require(&scratch, json_dump_callback(root, append, out, JSON_INDENT(2)));
    text_add_char(out, '\n');
}
