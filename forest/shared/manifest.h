/*
 * A manifest says what a layer holds. It starts with a header and a NUL. Each line is then a kind,
 * a path and a NUL, and perhaps an origin: ORIGIN_MARK, some text and a NUL. So after any NUL, a
 * byte that is not the mark starts a line. The lines are in path_compare's order.
 */
#pragma once

#include <string.h>

#include "base/text.h"

#define ORIGIN_MARK '>'

typedef enum {
    LINE_FOLDER = 'd',
    LINE_EMPTY_FILE = 'f',
    LINE_SYMLINK = 'l', /* its origin is the target */
    LINE_SOURCE = 's',  /* a link to its source, which is the origin if it is not the path */
    LINE_FILE = 'r',    /* a stub or a copy; its origin is a hash of its source's state */
} LineKind;

/* The rest of a manifest, from the start of a line. A NUL follows its end. */
typedef struct {
    const char *line, *end;
} ManifestCursor;

static inline ManifestCursor manifest_lines(const Text *manifest)
{
    return (ManifestCursor){manifest->bytes + strlen(manifest->bytes) + 1,
                            manifest->bytes + manifest->length};
}

static inline void manifest_skip_line(ManifestCursor *cursor)
{
    do
        cursor->line += strlen(cursor->line) + 1;
    while (cursor->line < cursor->end && *cursor->line == ORIGIN_MARK);
}
