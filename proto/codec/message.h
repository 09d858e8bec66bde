/* Messages in an arena, in the binary form. Nothing that is made here is ever freed by itself. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/error.h"
#include "base/string_list.h"
#include "base/text.h"

/* A message with every field at its default: `Gap *gap = message_new(arena, &gap__descriptor);` */
void *message_new(Arena *arena, const ProtobufCMessageDescriptor *type)
    __attribute__((returns_nonnull));

/* The binary form: appended, or by itself. */
void message_encode(const ProtobufCMessage *message, Text *out);
Text message_bytes(Arena *arena, const ProtobufCMessage *message);

static inline ProtobufCBinaryData text_as_data(Text text)
{
    return (ProtobufCBinaryData){text.length, (uint8_t *)text.bytes};
}

/*
 * Decodes untrusted bytes, or returns NULL with an error that names the field and the cause: cut
 * inside a field, a wrong wire type, a NUL in a string, nested too deep. Unknown fields are kept.
 */
void *message_decode(Arena *arena, const ProtobufCMessageDescriptor *type, const void *bytes,
                     size_t length, Error *error);

/* A deep copy. */
void *message_copy(Arena *arena, const ProtobufCMessage *message);

/* An enum's value as JSON and flags spell it: TIMED_OUT is "timed-out". */
const char *message_enum_name(Arena *arena, const ProtobufCEnumDescriptor *type, int value);
Strings message_enum_names(Arena *arena, const ProtobufCEnumDescriptor *type);

/* The reverse, which also takes the schema's own spelling. -1 if there is no such name. */
int message_enum_value(const ProtobufCEnumDescriptor *type, const char *name);

/* Sets a field, or adds to a list, from a valid word: a string, an enum's name or a boolean. */
void message_store_word(Arena *arena, ProtobufCMessage *message,
                        const ProtobufCFieldDescriptor *field, const char *word);
