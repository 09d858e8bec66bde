/* How bytes stand in JSON's text: as private code points in strings, and as base64 in `bytes`. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

#include "base/arena.h"

/* Undoes json_escape_bytes, in place. */
void json_unescape_bytes(char *string);

const char *json_base64(Arena *arena, const ProtobufCBinaryData *data);

/* Takes either alphabet, with or without padding and line ends. False if it is not base64. */
bool json_from_base64(Arena *arena, const char *text, ProtobufCBinaryData *out);
