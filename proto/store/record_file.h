/* Records on disk: a checksummed, compressed frame, alone or in a folder that shares its inputs. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "proto/record.pb-c.h"
#include "proto/store/frame.h"

enum {
    RECORD_FORMAT_VERSION = FRAME_VERSION
};

/* In a folder, a Record is TARGET-ACTION.record, with each key as 16 hexadecimal digits. */
#define RECORD_SUFFIX ".record"

uint64_t record_target_key(const char *label);

/*
 * What tells an action from the others of its target, on any machine and in any run: its mnemonic
 * and its first output by name. Without outputs, its command and environment stand in for them.
 * A fetch's commands go by their numbers.
 */
uint64_t record_action_key(const Action *action);

/* The first output by name, where it ends up; "" if there is none. */
const char *record_first_output(const Action *action);

/* Where record_store puts an action's Record. */
const char *record_path(Arena *arena, const char *folder, const char *label, uint64_t action_key);

/* Writes one self-contained file, atomically. */
int record_write(Arena *arena, const Record *record, const char *path, Error *error);

/*
 * Writes into a folder of records, under a name that follows from the action, so that a later run
 * of the same action replaces it. Returns the file's path, or NULL.
 */
const char *record_store(Arena *arena, const Record *record, const char *folder, Error *error);

/*
 * Reads a Record, with every sub-message but its experiments and its fetch present, every enum
 * known and every index of the trace in range. One that is cut, corrupt or of a later format is an
 * error that names the file. Or NULL.
 */
Record *record_read(Arena *arena, const char *path, Error *error);

/* One of this release, in which every part that readers rely on is there, and empty. */
Record *record_new(Arena *arena, Action *action);

/* What record_read does to a message once it is decoded: it checks it, and migrates it. */
int record_check(Arena *arena, Record *record, Error *error);
