/* A sandbox's folder that was kept, by Spinney or by Bazel's --sandbox_debug. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "proto/record.pb-c.h"

/* Its execroot, given the folder or that execroot. NULL if `path` is neither. */
const char *kept_find_forest(Arena *arena, const char *path);

/* The Record that Spinney left there, or NULL. */
const char *kept_record_path(Arena *arena, const char *forest);

/*
 * Fills a blank Record with what one of Bazel's tells: the inputs, and from its debug log the
 * mounts, the network and the exit status. `exec_root` may be NULL.
 */
int kept_read(Arena *arena, const char *forest, const char *exec_root, Record *record,
              Error *error);
