/* The keys and the bytes of what Spinney keeps in a shared cache. */
#pragma once

#include <xxhash.h>

#include "base/arena.h"
#include "proto/index.pb-c.h"

enum {
    ENTRY_MOST_RUNS = 6,
    /* A list of more inputs is stored in groups, which actions share. */
    ENTRY_MOST_INLINE_INPUTS = 512,
};

/* A key for an item of the cache. `topic` keeps the kinds apart. */
const char *entry_key(Arena *arena, const char *topic, XXH128_hash_t hash, uint64_t profile);

/* The same for a target and an output in any commit and on any machine. */
const char *entry_counterpart_key(Arena *arena, const Action *action);

/* For bytes from anybody. NULL if they are damaged, or of a later release. */
CacheEntry *entry_decode(Arena *arena, ProtobufCBinaryData bytes);
