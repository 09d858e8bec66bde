/* What the preloaded library is to change. Spinney writes these bytes into each copy of it. */
#pragma once

#include <stdint.h>

#define PRELOAD_MARK "spinney-preload"

typedef struct {
    char mark[sizeof(PRELOAD_MARK)]; /* by which they are found in the file */
    int64_t clock_shift;             /* seconds to add to the wall clock */
    /* Unless 0: the second at which the wall clock stands still, also for files that are made. */
    int64_t frozen_at;
    /* A file's time counts as made by the action from here on, in nanoseconds since 1970. */
    int64_t started;
    int32_t cpu_count;     /* 0 for the host's */
    int32_t listing_order; /* 1 to list folders by name, and -1 for the reverse */
} PreloadSettings;
