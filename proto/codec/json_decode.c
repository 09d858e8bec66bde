/* Fills a message from JSON, as its descriptor says. */
#include "proto/codec/json.h"

#include "base/string_list.h"
#include "proto/codec/json_reader.h"
#include "proto/codec/json_text.h"
#include "proto/codec/message.h"

/* Gives a number's bits, if it is a whole one. It must lie within the range of 64-bit integers. */
static bool is_whole(long double number, uint64_t *bits)
{
    if (number < 0) {
        *bits = (uint64_t)(int64_t)number;
        return (long double)(int64_t)number == number;
    }
    *bits = (uint64_t)number;
    return (long double)*bits == number;
}

static int read_integer(JsonReader *reader, const FieldPath *path, void *slot)
{
    ProtobufCType type = path->field->type;
    bool is_unsigned = type == PROTOBUF_C_TYPE_UINT32 || type == PROTOBUF_C_TYPE_UINT64 ||
                       type == PROTOBUF_C_TYPE_FIXED64;
    size_t magnitude_bits = 8 * field_value_size(path->field) - (is_unsigned ? 0 : 1);
    uint64_t most = UINT64_MAX >> (64 - magnitude_bits);
    long double least = is_unsigned ? 0 : -(long double)most - 1;
    long double number;
    if (reader_number(reader, path, &number) < 0)
        return -1;
    uint64_t bits;
    if (number < least || number > most || !is_whole(number, &bits))
        return reader_fail(reader, path, "is %Lg, not a whole number from %.0Lf to %.0Lf", number,
                           least, (long double)most);
    field_store_bits(path->field, slot, bits);
    return 0;
}

static int read_enum(JsonReader *reader, const FieldPath *path, int *slot)
{
    const ProtobufCEnumDescriptor *type = path->field->descriptor;
    const char *name;
    if (reader_peek(reader) != '"')
        return read_integer(reader, path, slot);
    if (reader_string(reader, path, "a name", &name) < 0)
        return -1;
    *slot = message_enum_value(type, name);
    if (*slot >= 0)
        return 0;
    Strings names = message_enum_names(reader->arena, type);
    return reader_fail(reader, path, "\"%.200s\" is not one of %s", name,
                       strings_join(reader->arena, names, ", "));
}

static int read_message(JsonReader *reader, const FieldPath *path, ProtobufCMessage *message);

static int read_value(JsonReader *reader, const FieldPath *path, ProtobufCMessage *message)
{
    void *slot = field_slot(reader->arena, message, path->field);
    const char *text;
    switch (path->field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        *(void **)slot = message_new(reader->arena, path->field->descriptor);
        return read_message(reader, path, *(void **)slot);
    case PROTOBUF_C_TYPE_STRING:
        return reader_string(reader, path, "a string", slot);
    case PROTOBUF_C_TYPE_BYTES:
        if (reader_string(reader, path, "a string of base64", &text) < 0)
            return -1;
        if (!json_from_base64(reader->arena, text, slot))
            return reader_fail(reader, path, "is not base64");
        return 0;
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)slot = reader_accept_word(reader, "true");
        if (*(protobuf_c_boolean *)slot || reader_accept_word(reader, "false"))
            return 0;
        return reader_fail_expecting(reader, path, "true or false");
    case PROTOBUF_C_TYPE_ENUM:
        return read_enum(reader, path, slot);
    default:
        return read_integer(reader, path, slot);
    }
}

static int read_list(JsonReader *reader, const FieldPath *path, ProtobufCMessage *message)
{
    FieldPath item = *path;
    int more;
    while ((more = reader_next_member(reader, path, "[]", item.position++)) > 0)
        if (read_value(reader, &item, message) < 0)
            return -1;
    return more;
}

static int read_map(JsonReader *reader, const FieldPath *path, ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = path->field->descriptor;
    int more;
    for (size_t done = 0; (more = reader_next_member(reader, path, "{}", done)) > 0; done++) {
        ProtobufCMessage *entry = message_new(reader->arena, type);
        *(void **)field_slot(reader->arena, message, path->field) = entry;
        const char **key = field_slot(reader->arena, entry, &type->fields[0]);
        if (reader_name(reader, path, key) < 0)
            return -1;

        /* The entry's second field, under the map's name. */
        ProtobufCFieldDescriptor value = type->fields[1];
        value.name = path->field->name;
        FieldPath step = field_path_enter(path->parent, &value);
        step.key = *key;
        if (!reader_accept_word(reader, "null") && read_value(reader, &step, entry) < 0)
            return -1;
    }
    return more;
}

/* Either spelling: "exec_root" or "execRoot". */
static Field *find_field(const ProtobufCMessageDescriptor *type, const char *name)
{
    char camel[FIELD_NAME_SIZE];
    for (Field *field = type->fields; field < type->fields + type->n_fields; field++)
        if (*field->name == *name &&
            (string_equal(field->name, name) || string_equal(field_json_name(field, camel), name)))
            return field;
    return NULL;
}

static int read_unknown(JsonReader *reader, const FieldPath *path,
                        const ProtobufCMessageDescriptor *type, const char *name)
{
    Arena *arena = reader->arena;
    if (reader->foreign)
        return reader_skip_value(reader, path);
    Strings known = {0};
    FOR_EACH_OF (const ProtobufCFieldDescriptor *field, type, fields)
        strings_add(arena, &known,
                    field_json_name(field, ARENA_ARRAY(arena, char, FIELD_NAME_SIZE)));
    const char *nearest = strings_nearest(known, name);
    const char *help = nearest ?: strings_join(arena, known, ", ");
    return reader_fail(reader, path, "unknown field \"%.200s\"; %s %s", name,
                       nearest ? "the nearest is" : "the fields are", help);
}

/* Refuses a field that was given already, or whose oneof was. */
static int claim(JsonReader *reader, const FieldPath *path, ProtobufCMessage *message, bool *given)
{
    if (*given)
        return reader_fail(reader, path, "is given twice");
    *given = true;
    if (!(path->field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF))
        return 0;
    uint32_t chosen = *(uint32_t *)((char *)message + path->field->quantifier_offset);
    Field *rival = protobuf_c_message_descriptor_get_field(message->descriptor, chosen);
    if (!rival)
        return 0;
    char name[FIELD_NAME_SIZE];
    return reader_fail(reader, path, "cannot be given together with %s",
                       field_json_name(rival, name));
}

static int read_field(JsonReader *reader, const FieldPath *path, ProtobufCMessage *message)
{
    if (path->depth > FIELD_MOST_DEPTH)
        return reader_fail(reader, path, "is nested more than %d deep", FIELD_MOST_DEPTH);
    if (path->field->label != PROTOBUF_C_LABEL_REPEATED)
        return read_value(reader, path, message);
    if (field_is_map(path->field))
        return read_map(reader, path, message);
    return read_list(reader, path, message);
}

static int read_message(JsonReader *reader, const FieldPath *path, ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    bool given[type->n_fields + 1];
    memset(given, 0, sizeof(given));
    int more;
    for (size_t done = 0; (more = reader_next_member(reader, path, "{}", done)) > 0; done++) {
        const char *name;
        if (reader_name(reader, path, &name) < 0)
            return -1;
        FieldPath step = field_path_enter(path, find_field(type, name));
        if (!step.field) {
            if (read_unknown(reader, path, type, name) < 0)
                return -1;
        } else if (!reader_accept_word(reader, "null")) {
            if (claim(reader, &step, message, &given[step.field - type->fields]) < 0 ||
                read_field(reader, &step, message) < 0)
                return -1;
        }
    }
    return more;
}

static void *read_document(JsonReader *reader, const ProtobufCMessageDescriptor *type)
{
    /* JSON starts with two ASCII characters, so a wider encoding has a NUL in its first 4 bytes. */
    if (reader->end - reader->start >= 4 && memchr(reader->start, '\0', 4))
        return error_set_null(reader->error, EINVAL,
                              "the JSON is in UTF-16 or UTF-32; save it as UTF-8");
    reader_accept_word(reader, "\xef\xbb\xbf");
    ProtobufCMessage *message = message_new(reader->arena, type);
    if (read_message(reader, NULL, message) < 0)
        return NULL;
    if (reader_peek(reader) < 0)
        return message;
    reader_fail_expecting(reader, NULL, "nothing after the closing brace");
    return NULL;
}

void *json_decode(Arena *arena, const ProtobufCMessageDescriptor *type, const char *bytes,
                  size_t length, Error *error)
{
    return read_document(&(JsonReader){arena, bytes, bytes, bytes + length, false, error}, type);
}

void *json_decode_foreign(Arena *arena, const ProtobufCMessageDescriptor *type, const char *bytes,
                          size_t length, Error *error)
{
    return read_document(&(JsonReader){arena, bytes, bytes, bytes + length, true, error}, type);
}
