/* Copies a file or a tree, sharing blocks where the file system can. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/*
 * Links stay links, modes stay as they are, and files keep their times. `to` must not exist. After
 * a failure, part of it may be there.
 */
int folder_copy(Arena *arena, int from_dir, const char *from, int to_dir, const char *to,
                Error *error);
