/*
 * Decoding is our own, on protobuf-c's descriptors and structs: its unpacker gives no reason for a
 * failure, cuts strings at a NUL and recurses without bound.
 */
#include "proto/codec/message.h"

#include <string.h>

#include "proto/codec/field.h"
#include "proto/codec/wire.h"

enum {
    LARGE_MESSAGE = 16 << 10 /* worth counting its lists before they are filled */
};

void *message_new(Arena *arena, const ProtobufCMessageDescriptor *type)
{
    ProtobufCMessage *message = arena_allocate(arena, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

void message_encode(const ProtobufCMessage *message, Text *out)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    size = protobuf_c_message_pack(message, (uint8_t *)text_reserve(out, size));
    text_cut(out, out->length + size);
}

Text message_bytes(Arena *arena, const ProtobufCMessage *message)
{
    Text bytes = text_new(arena);
    message_encode(message, &bytes);
    return bytes;
}

static ProtobufCWireType wire_type_of(Field *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
    case PROTOBUF_C_TYPE_MESSAGE:
        return PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_SFIXED64:
        return PROTOBUF_C_WIRE_TYPE_64BIT;
    default:
        return PROTOBUF_C_WIRE_TYPE_VARINT;
    }
}

/* Most fields are numbered in order, from 1 or 2, and are found without a search. */
static Field *find_field(const ProtobufCMessageDescriptor *type, uint32_t number)
{
    if (number - 1 < type->n_fields && type->fields[number - 1].id == number)
        return &type->fields[number - 1];
    if (number - 2 < type->n_fields && type->fields[number - 2].id == number)
        return &type->fields[number - 2]; /* an Action has no field 1 */
    return protobuf_c_message_descriptor_get_field(type, number);
}

static void keep_unknown(Arena *arena, ProtobufCMessage *message, const WireField *found,
                         const uint8_t *end)
{
    size_t length = end - found->start;
    FIELD_ADD(arena, message, unknown_fields,
              (ProtobufCMessageUnknownField){
                  .tag = found->number,
                  .wire_type = found->type,
                  .len = length,
                  .data = (uint8_t *)arena_bytes(arena, found->start, length),
              });
}

static void store_number(Arena *arena, ProtobufCMessage *message, Field *field, uint64_t bits)
{
    if (field->type == PROTOBUF_C_TYPE_SINT32 || field->type == PROTOBUF_C_TYPE_SINT64)
        bits = (bits >> 1) ^ -(bits & 1); /* undo the zigzag encoding */
    field_store_bits(field, field_slot(arena, message, field), bits);
}

static int decode_packed(Arena *arena, ProtobufCMessage *message, const FieldPath *path, Wire wire,
                         Error *error)
{
    while (wire_left(&wire)) {
        WireField number = {.type = wire_type_of(path->field)};
        const char *fault = wire_read_value(&wire, &number);
        if (fault)
            return field_fail(error, path, "%s", fault);
        const void *values;
        if (field_values(message, path->field, &values) >= FIELD_MOST_VALUES)
            return field_fail(error, path, "has more than %d values", FIELD_MOST_VALUES);
        store_number(arena, message, path->field, number.value);
    }
    return 0;
}

static int decode_message(Arena *arena, ProtobufCMessage *message, const FieldPath *path, Wire wire,
                          Error *error);

static int decode_value(Arena *arena, ProtobufCMessage *message, const FieldPath *path,
                        const WireField *found, Error *error)
{
    Field *field = path->field;
    if (found->type != wire_type_of(field)) {
        if (path->position && found->type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
            return decode_packed(arena, message, path, found->payload, error);
        return field_fail(error, path, "has wire type %u, where the schema has %u", found->type,
                          wire_type_of(field));
    }
    if (found->type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
        store_number(arena, message, field, found->value);
        return 0;
    }

    void *slot = field_slot(arena, message, field);
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        ProtobufCMessage **inner = slot;
        *inner = *inner ?: message_new(arena, field->descriptor); /* a second one is merged */
        return decode_message(arena, *inner, path, found->payload, error);
    }
    size_t length = wire_left(&found->payload);
    char *bytes = arena_bytes(arena, found->payload.next, length);
    if (field->type == PROTOBUF_C_TYPE_BYTES)
        *(ProtobufCBinaryData *)slot = (ProtobufCBinaryData){length, (uint8_t *)bytes};
    else if (strlen(bytes) < length)
        return field_fail(error, path, "holds a NUL byte after \"%.200s\"", bytes);
    else
        *(char **)slot = bytes;
    return 0;
}

/* Two bytes on the wire can cost a hundred in memory, so a list is refused before it is built. */
static int reserve_lists(Arena *arena, ProtobufCMessage *message, const FieldPath *path, Wire wire,
                         Error *error)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    size_t *counts = ARENA_ARRAY(arena, size_t, type->n_fields + 1);
    for (WireField found; wire_left(&wire) && !wire_read_field(&wire, &found);) {
        Field *field = find_field(type, found.number);
        FieldPath step = field_path_enter(path, field);
        size_t index = field ? (size_t)(field - type->fields) : type->n_fields;
        if (++counts[index] > FIELD_MOST_VALUES)
            return field_fail(error, field ? &step : path, "has more than %d %s", FIELD_MOST_VALUES,
                              field ? "values" : "unknown fields");
    }
    for (size_t i = 0; i < type->n_fields; i++)
        if (counts[i] && type->fields[i].label == PROTOBUF_C_LABEL_REPEATED)
            field_reserve(arena, message, &type->fields[i], counts[i]);
    return 0;
}

static int decode_message(Arena *arena, ProtobufCMessage *message, const FieldPath *path, Wire wire,
                          Error *error)
{
    if (path && path->depth > FIELD_MOST_DEPTH)
        return field_fail(error, path, "is nested more than %d deep", FIELD_MOST_DEPTH);
    if (wire_left(&wire) >= LARGE_MESSAGE && reserve_lists(arena, message, path, wire, error) < 0)
        return -1;

    while (wire_left(&wire)) {
        WireField found;
        const char *fault = wire_read_field(&wire, &found);
        Field *field = find_field(message->descriptor, found.number);
        if (fault && !found.number)
            return field_fail(error, path, "%s%s", path ? "" : "the message ", fault);
        if (fault && !field)
            return field_fail(error, path, "unknown field %u %s", found.number, fault);
        if (!field) {
            keep_unknown(arena, message, &found, wire.next);
            continue;
        }

        FieldPath step = field_path_enter(path, field);
        const void *values;
        if (field->label == PROTOBUF_C_LABEL_REPEATED)
            step.position = field_values(message, field, &values) + 1;
        /* What is left of a cut message tells in which of its fields the cut lies. */
        bool enter = !fault || (field->type == PROTOBUF_C_TYPE_MESSAGE && found.payload.next);
        if (enter && decode_value(arena, message, &step, &found, error) < 0)
            return -1;
        if (fault)
            return field_fail(error, &step, "%s", fault);
    }
    return 0;
}

void *message_decode(Arena *arena, const ProtobufCMessageDescriptor *type, const void *bytes,
                     size_t length, Error *error)
{
    ProtobufCMessage *message = message_new(arena, type);
    if (length == 0)
        return message;
    Wire wire = {bytes, (const uint8_t *)bytes + length};
    return decode_message(arena, message, NULL, wire, error) < 0 ? NULL : message;
}

void *message_copy(Arena *arena, const ProtobufCMessage *message)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Text bytes = message_bytes(&scratch, message);
    /* What was just encoded cannot fail to decode. */
    return message_decode(arena, message->descriptor, bytes.bytes, bytes.length, &(Error){0});
}

static char enum_letter(char letter)
{
    if (letter == '_')
        return '-';
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

const char *message_enum_name(Arena *arena, const ProtobufCEnumDescriptor *type, int value)
{
    const ProtobufCEnumValue *known = protobuf_c_enum_descriptor_get_value(type, value);
    if (!known)
        return arena_printf(arena, "%d", value);
    char *name = arena_string(arena, known->name);
    for (char *letter = name; *letter; letter++)
        *letter = enum_letter(*letter);
    return name;
}

Strings message_enum_names(Arena *arena, const ProtobufCEnumDescriptor *type)
{
    Strings names = {0};
    for (unsigned i = 0; i < type->n_values; i++)
        strings_add(arena, &names, message_enum_name(arena, type, type->values[i].value));
    return names;
}

int message_enum_value(const ProtobufCEnumDescriptor *type, const char *name)
{
    FOR_EACH_OF (const ProtobufCEnumValue *value, type, values) {
        const char *own = value->name;
        size_t same = 0;
        while (own[same] && enum_letter(own[same]) == name[same])
            same++;
        if ((!own[same] && !name[same]) || strcmp(own, name) == 0)
            return value->value;
    }
    return -1;
}

void message_store_word(Arena *arena, ProtobufCMessage *message, Field *field, const char *word)
{
    void *slot = field_slot(arena, message, field);
    if (field->type == PROTOBUF_C_TYPE_ENUM)
        *(int *)slot = message_enum_value(field->descriptor, word);
    else if (field->type == PROTOBUF_C_TYPE_BOOL)
        *(protobuf_c_boolean *)slot = string_equal(word, "true");
    else
        *(const char **)slot = word;
}
