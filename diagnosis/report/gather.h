/*
 * Reads and diagnoses any number of Records, on several threads.
 *
 * A target's Records are taken together, from whichever shards they come, so that what needs them
 * all (its unused inputs) is worked out at once and then forgotten.
 */
#pragma once

#include "diagnosis/report/tally.h"
#include "proto/record_folder.h"

typedef struct {
    const Rules *rules;
    size_t max_untraced;
    /* Called after each Record, by one thread at a time; or NULL. */
    void (*progress)(void *context, size_t done, size_t total);
    void *context;
} GatherOptions;

/* A file that cannot be read is no error: it is named in the coverage. */
Tally gather(Arena *arena, const RecordSources *sources, const GatherOptions *options);
