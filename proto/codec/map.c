#include "proto/codec/map.h"

#include <string.h>

#include "base/list.h"
#include "proto/codec/field.h"

/* Gives `*copy`, which starts as `message`, its own place for a value, and returns that place. */
static const void **own_slot(Arena *arena, const ProtobufCMessage *message, ProtobufCMessage **copy,
                             Field *field, size_t index)
{
    size_t size = message->descriptor->sizeof_message;
    if (*copy == message)
        *copy = memcpy(arena_allocate(arena, 1, size), message, size);
    const void *values, *own;
    size_t count = field_values(message, field, &values);
    field_values(*copy, field, &own);
    if (own == values) /* the list is still the original's */
        own = *(void **)((char *)*copy + field->offset) =
            memcpy(ARENA_ARRAY(arena, void *, count), values, count * sizeof(void *));
    return (const void **)own + index;
}

void *message_map_strings(Arena *arena, const void *original, StringMap *map, const void *context)
{
    const ProtobufCMessage *message = original;
    ProtobufCMessage *copy = (ProtobufCMessage *)message;
    FOR_EACH_OF (Field *field, message->descriptor, fields) {
        bool is_text = field->type == PROTOBUF_C_TYPE_STRING;
        if (!is_text && field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        const void *values;
        size_t count = field_values(message, field, &values);
        for (size_t j = 0; j < count; j++) {
            const void *value = ((const void *const *)values)[j];
            if (is_text && !*(const char *)value)
                continue;
            const void *mapped = is_text ? (const void *)map(context, value)
                                         : message_map_strings(arena, value, map, context);
            if (mapped != value)
                *own_slot(arena, message, &copy, field, j) = mapped;
        }
    }
    return copy;
}
