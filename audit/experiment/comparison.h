/* Whether a replay made the outputs that the first run made. */
#pragma once

#include "audit/investigate/subject.h"

typedef struct {
    size_t file_count;
    Strings differences; /* "PATH differs", "PATH is new", "PATH was not made" */
    bool only_sizes;     /* the log has a hash function that Spinney lacks */
} Comparison;

/*
 * Compares the outputs under `folder` with the log's digests; or, without a log, with the files
 * that the execroot has now.
 */
int comparison_make(Arena *arena, const Subject *subject, const char *folder, Comparison *out,
                    Error *error);
