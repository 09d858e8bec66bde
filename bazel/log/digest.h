/* Files as an execution log describes them, so that today's can be compared with the log's. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "bazel/log/exec_log.pb-c.h"

/*
 * How the file or link at `path` differs from the one that was logged: "is gone", "has changed", or
 * NULL if it does not. Under a digest function other than SHA-256, only sizes are compared.
 */
const char *digest_compare(Arena *arena, const LoggedFile *logged, const char *path);

bool digest_is_sha256(const LoggedDigest *digest);

/* A file's SHA-256 in hexadecimal, or NULL with errno set. */
const char *digest_of_file(Arena *arena, const char *path);
