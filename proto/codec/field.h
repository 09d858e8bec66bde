/*
 * What the binary and JSON codecs share: where a field's values lie, and what it is called.
 * They know no floating-point or 32-bit fixed field, so the build refuses a schema that has one.
 */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

#include "base/error.h"
#include "base/text.h"

enum {
    FIELD_MOST_DEPTH = 64,
    FIELD_MOST_VALUES = 10 * 1000 * 1000, /* in one list */
    FIELD_NAME_SIZE = 64,
};

typedef const ProtobufCFieldDescriptor Field;

/* The way from the outermost message to a value. Decoders keep its steps on their stack. */
typedef struct FieldPath {
    const struct FieldPath *parent;
    Field *field;
    size_t position; /* 1 + the index in a list, or 0 */
    const char *key; /* in a map */
    unsigned depth;
} FieldPath;

static inline FieldPath field_path_enter(const FieldPath *parent, Field *field)
{
    return (FieldPath){.parent = parent, .field = field, .depth = parent ? parent->depth + 1 : 1};
}

/* Fails with "inputs[3].path: CAUSE", or only the cause if `path` is NULL. */
void field_describe(Error *error, const FieldPath *path, const char *format, ...) PRINTF_LIKE(3);
#define field_fail(error, path, ...) (field_describe(error, path, __VA_ARGS__), error_failure())

/* "exec_root" is "execRoot". Returns `name`. */
const char *field_json_name(Field *field, char name[FIELD_NAME_SIZE]);

static inline Field *field_named(const ProtobufCMessageDescriptor *type, const char *name)
{
    return protobuf_c_message_descriptor_get_field_by_name(type, name);
}

/* A list of entries, each with a key and a value. */
bool field_is_map(Field *field);

/* The size of one value in memory. */
size_t field_value_size(Field *field);

/* How many values there are, in an array at `*values`. An unset message or oneof has none. */
size_t field_values(const ProtobufCMessage *message, Field *field, const void **values);

/* Makes room in a list for `more` values, so that it need not grow step by step. */
void field_reserve(Arena *arena, ProtobufCMessage *message, Field *field, size_t more);

/* Where the field's next value goes: a new place in a list, or its one place. */
void *field_slot(Arena *arena, ProtobufCMessage *message, Field *field);

/* Puts a number, a boolean or an enum's value into a slot, cut to its size. */
void field_store_bits(Field *field, void *slot, uint64_t bits);
