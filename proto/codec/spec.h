/* Reading a spec: an Action in either form. Its paths are checked later, by forest/plan.h. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "proto/action.pb-c.h"

enum {
    SPEC_MOST_BYTES = 1 << 30
};

/* Tells JSON from binary by the first byte. NULL on failure. */
Action *spec_decode(Arena *arena, const char *bytes, size_t length, Error *error);

/* Reads a file, or standard input for "-", up to the size limit. An error names the file. */
Action *spec_read(Arena *arena, const char *path, Error *error);
