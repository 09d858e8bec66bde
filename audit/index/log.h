/*
 * The index's files, in OUTPUT_BASE/spinney/index. Both only grow, until they are written anew.
 *
 *     log     a header, and then IndexUpdates, each after its length and its checksum
 *     blobs   frames, each after its id. The log says where they are.
 *
 * Bazel's action cache calls a result up to date, and only the log knows what else it depends on.
 * So a loss must be noticed. The log's length is noted in OUTPUT_BASE/action_cache/spinney, which
 * goes when that cache does, and is overwritten in place, which works on a full disk. A log that is
 * shorter, damaged or of another release is `lost`, and every action must then be forgotten. Losing
 * a blob costs less: `why` cannot explain that action, and the gate runs it again.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/text.h"
#include "proto/index.pb-c.h"

typedef struct {
    const char *folder;
    int lock, head, log, blobs;
    uint64_t log_size, blobs_size;
    uint64_t size_when_new; /* of both, when they were last written anew */
    bool lost;              /* the log does not have all that Bazel takes for up to date */
} IndexLog;

#define INDEX_LOG_NONE ((IndexLog){.lock = -1, .head = -1, .log = -1, .blobs = -1})

/* Returns false if the update makes no sense. What it is given lasts only for the call. */
typedef bool IndexLogReader(void *context, const IndexUpdate *update);

/*
 * Opens the files, and gives each update to `reader`. A writer first waits for the last one to end,
 * and makes what is absent. A reader changes nothing, and fails with ENOENT if there is no log.
 */
int index_log_open(Arena *arena, const char *output_base, bool writes, IndexLogReader *reader,
                   void *context, IndexLog *out, Error *error);

/* Appends to both files. If it cannot, the log is lost; it fails only if that cannot be noted. */
int index_log_append(Arena *arena, IndexLog *log, const IndexUpdate *update, const Text *blobs,
                     Error *error);

/* Says that Bazel has forgotten every action since the log was found lost. */
void index_log_vouch(IndexLog *log);

/* Makes empty files beside those of `old`, which index_log_replace then puts in their place. */
int index_log_begin_anew(Arena *arena, const IndexLog *old, IndexLog *out, Error *error);
int index_log_replace(Arena *arena, IndexLog *old, IndexLog *fresh, Error *error);

void index_log_close(IndexLog *log);
