/*
 * The state of an observed input on this machine.
 *
 * The path may come from a shared cache, so nothing is opened but regular files and folders, and
 * nothing that the kernel makes up as it is read.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "proto/index.pb-c.h"

/* Any other state is a hash. */
enum {
    STATE_UNKNOWN, /* which agrees with nothing */
    STATE_ABSENT,
    STATE_UNREADABLE,
    STATE_FOLDER,
    STATE_FILE, /* of a twin */
    STATE_SPECIAL,
};

/* The folders for which an ObservedInput's place stands. Each is absolute; `home` may be empty. */
typedef struct {
    const char *workspace, *output_base, *home;
} Places;

/* The latest look at one input. A zeroed one knows nothing. */
typedef struct {
    uint64_t state;
    uint64_t stamp;         /* 0 if the status does not vouch for the state */
    uint64_t inode;         /* a hash of the device and the inode; 0 if it is absent */
    int64_t changed_micros; /* its ctime */
} Sighting;

/* Looks again. A file is read only if its status is not that of the last look. */
void state_look(Arena *arena, const Places *places, const ObservedInput *input, Sighting *sighting);

/* Absolute. */
const char *state_path(Arena *arena, const Places *places, const ObservedInput *input);

/* As a finding shows a path: an exec path in the tree, "~/..." in the home folder. */
const char *state_display(Arena *arena, const ObservedInput *input);

/* A hash of the device, inode, size and times of a path; or 0 if it is absent. */
uint64_t state_stamp(const char *path);

/* Whether it may have changed at or after a time, given how coarse a file system's clock is. */
bool state_changed_since(const Sighting *sighting, int64_t unix_micros);

/* Whether a path leads to the file of a sighting. */
bool state_is_at(const Sighting *sighting, const char *path);
