/* The outputs of one run, as a digest for each file. */
#pragma once

#include <xxhash.h>

#include "base/error.h"
#include "base/table.h"
#include "proto/action.pb-c.h"

typedef struct {
    const Output *output;   /* that it is, or lies in */
    const char *target;     /* if it is a link; else NULL */
    bool has_contents;      /* it is a regular file, or a link to one that Bazel would follow */
    XXH128_hash_t contents; /* Bazel sets every output's mode, so that does not count */
} SnapshotFile;

typedef struct {
    const char *root; /* where exec paths start */
    Table files;      /* from an exec path to its SnapshotFile */
} Snapshot;

/*
 * Reads the action's outputs under `root`. Those that are absent are passed over. `mirror` is the
 * folder in which the run saw the host's paths once more, or "".
 */
int snapshot_take(Arena *arena, const Action *action, const char *root, const char *mirror,
                  Snapshot *out, Error *error);

/* Whether they differ at an exec path, which either may lack. */
bool snapshots_differ_at(const Snapshot *a, const Snapshot *b, const char *path);

bool snapshots_differ(const Snapshot *a, const Snapshot *b);
