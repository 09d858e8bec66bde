#include "proto/codec/field.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/string_list.h"

#define MEMBER(Type, message, offset) ((Type *)((char *)(message) + (offset)))

const char *field_json_name(Field *field, char name[FIELD_NAME_SIZE])
{
    size_t length = 0;
    for (const char *in = field->name; *in && length < FIELD_NAME_SIZE - 1; in++)
        if (in[0] == '_' && in[1] >= 'a' && in[1] <= 'z')
            name[length++] = *++in - 'a' + 'A';
        else
            name[length++] = *in;
    name[length] = '\0';
    return name;
}

/* The place within a map or a list: `["KEY"]`, `[3]`, or nothing. */
static const char *subscript_of(Arena *arena, const FieldPath *step)
{
    if (step->key)
        return arena_printf(arena, "[\"%.200s\"]", step->key);
    return step->position ? arena_printf(arena, "[%zu]", step->position - 1) : "";
}

/* "inputs[3].path" */
static void add_path(Text *text, const FieldPath *path)
{
    if (path->parent) {
        add_path(text, path->parent);
        text_add_char(text, '.');
    }
    char name[FIELD_NAME_SIZE];
    text_add(text, field_json_name(path->field, name));
    text_add(text, subscript_of(text->arena, path));
}

void field_describe(Error *error, const FieldPath *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->code = EINVAL;
    vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);

    if (!path)
        return;

    SCOPED_ARENA Arena scratch = {0};
    Text place = text_new(&scratch);
    add_path(&place, path);
    error_prefix(error, "%s", place.bytes);
}

/* protobuf-c drops the option that marks a map's entry, but protoc gives it a fixed shape. */
bool field_is_map(Field *field)
{
    const ProtobufCMessageDescriptor *entry = field->descriptor;
    return field->label == PROTOBUF_C_LABEL_REPEATED && field->type == PROTOBUF_C_TYPE_MESSAGE &&
           entry->n_fields == 2 && string_ends_with(entry->name, "Entry") &&
           string_equal(entry->fields[0].name, "key") &&
           entry->fields[0].type == PROTOBUF_C_TYPE_STRING;
}

size_t field_value_size(Field *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        return sizeof(uint64_t);
    default:
        return sizeof(uint32_t);
    }
}

size_t field_values(const ProtobufCMessage *message, Field *field, const void **values)
{
    *values = MEMBER(const void, message, field->offset);
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        *values = *(const void *const *)*values;
        return *MEMBER(const size_t, message, field->quantifier_offset);
    }
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        return *MEMBER(const uint32_t, message, field->quantifier_offset) == field->id;
    return field->type != PROTOBUF_C_TYPE_MESSAGE || *(const void *const *)*values;
}

void field_reserve(Arena *arena, ProtobufCMessage *message, Field *field, size_t more)
{
    void **array = MEMBER(void *, message, field->offset);
    size_t count = *MEMBER(size_t, message, field->quantifier_offset);
    *array = arena_grow(arena, *array, count + more, field_value_size(field));
}

void *field_slot(Arena *arena, ProtobufCMessage *message, Field *field)
{
    char *member = MEMBER(char, message, field->offset);
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        field_reserve(arena, message, field, 1);
        size_t *count = MEMBER(size_t, message, field->quantifier_offset);
        size_t index = (*count)++;
        return *(char **)member + index * field_value_size(field);
    }
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        uint32_t *chosen = MEMBER(uint32_t, message, field->quantifier_offset);
        if (*chosen != field->id)
            memset(member, 0, field_value_size(field));
        *chosen = field->id;
    }
    return member;
}

void field_store_bits(Field *field, void *slot, uint64_t bits)
{
    uint32_t narrow = field->type == PROTOBUF_C_TYPE_BOOL ? bits != 0 : (uint32_t)bits;
    if (field_value_size(field) == sizeof(bits))
        memcpy(slot, &bits, sizeof(bits));
    else
        memcpy(slot, &narrow, sizeof(narrow));
}
