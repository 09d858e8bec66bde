/* Records on disk: a checksummed, compressed frame, alone or in a folder that shares its inputs. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "proto/record.pb-c.h"

enum {
    RECORD_FORMAT_VERSION = 1
};

/* Writes one self-contained file, atomically. */
int record_write(Arena *arena, const Record *record, const char *path, Error *error);

/*
 * Writes into a folder of records, under a name that follows from the action, so that a later run
 * of the same action replaces it. Returns the file's path, or NULL.
 */
const char *record_store(Arena *arena, const Record *record, const char *folder, Error *error);

/*
 * Reads what either of the above wrote, with every sub-message present and every index in range.
 * A Record that is cut, corrupt or of a later format is an error. NULL on failure.
 */
Record *record_read(Arena *arena, const char *path, Error *error);
