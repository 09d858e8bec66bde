/* The JSON form of every message, driven by its descriptor. action.proto says how bytes appear. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/error.h"
#include "base/text.h"

/* Appends indented JSON with camelCase names and a final newline. Defaults are written too. */
void json_encode(const ProtobufCMessage *message, Text *out);

/*
 * Reads JSON as people save it: with a BOM, CRLF, snake_case names or numbers as strings. An
 * unknown name is an error that offers the nearest known one. NULL on failure.
 */
void *json_decode(Arena *arena, const ProtobufCMessageDescriptor *type, const char *bytes,
                  size_t length, Error *error);
