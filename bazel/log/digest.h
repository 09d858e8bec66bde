/* Files as an execution log describes them, so that today's can be compared with the log's. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "bazel/log/exec_log.pb-c.h"

typedef enum {
    LIKENESS_SAME,
    LIKENESS_SAME_SIZE, /* the log has a hash function that Spinney lacks */
    LIKENESS_DIFFERENT,
    LIKENESS_ABSENT, /* or unreadable */
} Likeness;

/* Whether what is at `path` is the file or the link that was logged. */
Likeness digest_compare(Arena *arena, const LoggedFile *logged, const char *path);

bool digest_is_sha256(const LoggedDigest *digest);

/* A file's SHA-256 in hexadecimal, or NULL with errno set. */
const char *digest_of_file(Arena *arena, const char *path);
