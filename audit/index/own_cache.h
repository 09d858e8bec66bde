/* The disk cache that tools/strategy/OwnCache.java gives a build that has none. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

enum {
    OWN_CACHE_MOST_BYTES = 1 << 30
};

/* Removes the files that were used longest ago. Bazel takes a missing one for a miss. */
void own_cache_trim(Arena *arena, const char *output_base, uint64_t most_bytes);
