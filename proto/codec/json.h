/* The JSON form of every message, driven by its descriptor. action.proto says how bytes appear. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

#include "base/error.h"
#include "base/text.h"

/* Appends indented JSON with camelCase names and a final newline. Defaults are written too. */
void json_encode(const ProtobufCMessage *message, Text *out);

/* The same for a descriptor, a piece at a time. It is a FileWriter, and fails with errno. */
int json_write(Arena *arena, int fd, const void *message);

/* Any bytes as valid UTF-8, escaped as action.proto says: for JSON that is not a message. */
const char *json_escape_bytes(Arena *arena, const char *string);

/*
 * Reads JSON as people save it: with a BOM, CRLF, snake_case names or numbers as strings. An
 * unknown name is an error that offers the nearest known one. NULL on failure.
 */
void *json_decode(Arena *arena, const ProtobufCMessageDescriptor *type, const char *bytes,
                  size_t length, Error *error);

/* The same for another program's JSON: unknown names are passed over, and text is only text. */
void *json_decode_foreign(Arena *arena, const ProtobufCMessageDescriptor *type, const char *bytes,
                          size_t length, Error *error);

static inline bool json_is_blank(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

/* Finds where an object or a list ends, without checking it. A zeroed one starts a search. */
typedef struct {
    size_t length; /* how far it has looked */
    size_t depth, deepest;
    size_t commas; /* between its own members */
    bool in_string, escaped;
} JsonExtent;

/* Whether the value that starts at `bytes` ends there. If not, call again with more of it. */
bool json_find_end(JsonExtent *extent, const char *bytes, size_t length);
