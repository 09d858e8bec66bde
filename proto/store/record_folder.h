/* A folder of records: finding them without reading them, and the index that an audit adds. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/string_list.h"
#include "proto/report.pb-c.h"

#define RECORD_FOLDER_INDEX "audit.index"

typedef struct {
    const char *path;
    uint64_t target; /* record_target_key of its label; 0 if its header is lost */
} RecordEntry;

/* A folder that holds records, or one file that was named by itself. */
typedef struct {
    const char *folder; /* NULL for a file */
    RecordEntry *entries;
    size_t count;
} RecordSource;

typedef LIST(RecordSource) RecordSources;

/*
 * The records directly in `folder`, by name. A file counts if it begins as a Record does. A damaged
 * Record must not be overlooked, so these count too:
 *
 *   - a file whose suffix is ".record", or that of another Record in the folder;
 *   - an empty file of no known kind, unless the folder has an index, which shows what is missing.
 */
int record_folder_list(Arena *arena, const char *folder, RecordSource *out, Error *error);

/*
 * Adds what a user means by `path`: a Record, a folder of them, or a folder of such folders, as
 * when the artifacts of CI shards are unpacked side by side. Finding none is no error.
 */
int record_sources_add(Arena *arena, RecordSources *sources, const char *path, Error *error);

/* Removes what record_store and an audit wrote, and nothing else. The folder may be absent. */
int record_folder_clear(Arena *arena, const char *folder, Error *error);

/* What an audit knew about the build and the host. `*out` is NULL if the folder has no index. */
int record_folder_read_index(Arena *arena, const char *folder, AuditIndex **out, Error *error);
int record_folder_write_index(Arena *arena, const char *folder, const AuditIndex *index,
                              Error *error);
