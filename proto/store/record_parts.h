/*
 * A Record's long list of inputs, with their members and stamps, stored once for all the records of
 * a folder.
 *
 * The list is cut into runs at places that its own paths choose, so that two lists which differ in
 * a few entries still have most runs in common. Each run is a file named for its contents.
 */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "proto/record.pb-c.h"

/* Stores the runs that the folder lacks. Returns a copy of `record` that names them, or NULL. */
const Record *record_parts_store(Arena *arena, const Record *record, const char *folder,
                                 Error *error);

/*
 * Puts the runs back into a Record that was read from `path`. Its `shared_parts` still names them,
 * and is ignored when it is written again.
 */
int record_parts_load(Arena *arena, Record *record, const char *path, Error *error);

/* Removes the runs whose names are not in `wanted`. Nothing may be storing records meanwhile. */
int record_parts_sweep(Arena *arena, const char *folder, const Table *wanted, Error *error);
