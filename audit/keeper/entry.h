/* The keys and the bytes of what Spinney keeps in a shared cache. */
#pragma once

#include "base/text.h"
#include "proto/index.pb-c.h"

enum {
    ENTRY_MOST_RUNS = 6,
    /* A list of more inputs is stored in groups, which actions share. */
    ENTRY_MOST_INLINE_INPUTS = 512,
};

/* A key for an item of the cache. `topic` keeps the kinds apart. */
const char *entry_key(Arena *arena, const char *topic, uint64_t first, uint64_t second,
                      uint64_t third);

/* The same for a target and an output in any commit and on any machine. */
const char *entry_counterpart_key(Arena *arena, const Action *action);

/* Empty if the message is too large. */
ProtobufCBinaryData entry_encode(Arena *arena, const ProtobufCMessage *message);

/* For bytes from anybody. NULL if they are damaged, or of a later release. */
CacheEntry *entry_decode(Arena *arena, ProtobufCBinaryData bytes);
InputRun *entry_decode_group(Arena *arena, ProtobufCBinaryData bytes);
