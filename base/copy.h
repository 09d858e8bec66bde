/* Copies a file or a tree, sharing blocks where the file system can. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum {
    /* Links are followed, and files lose their write permission. */
    COPY_AS_INPUT,
    /* Links stay links, and modes stay as they are. */
    COPY_AS_OUTPUT,
} CopyStyle;

/* `to` must not exist. Files keep their times. After a failure, part of it may be there. */
int copy_tree(Arena *arena, int from_dir, const char *from, int to_dir, const char *to,
              CopyStyle style, Error *error);
