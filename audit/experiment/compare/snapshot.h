/* The one comparison of outputs: what a run made, as a digest for each file. */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "bazel/log/exec_log.pb-c.h"
#include "proto/action.pb-c.h"

/* A rerun with other paths also sees the host's root here. A link's target loses this prefix. */
#define SNAPSHOT_MIRROR "/spinney-mirror"

typedef struct {
    const Output *output; /* that it is, or lies in; NULL if only a log knows the file */
    const char *target;   /* if it is a link; else NULL */
    bool has_contents;    /* it is a regular file, or a link to one that Bazel would follow */
    /* Bazel sets every output's mode, so that does not count. */
    int64_t size;
    const char *sha256; /* NULL if a log has another hash function */
} SnapshotFile;

typedef struct {
    const char *root; /* where exec paths start */
    Table files;      /* from an exec path to its SnapshotFile */
    bool only_sizes;  /* some file has no `sha256` */
} Snapshot;

/* Reads the action's outputs under `root`. Those that are absent are passed over. */
int snapshot_take(Arena *arena, const Action *action, const char *root, Snapshot *out,
                  Error *error);

/* The same, but only for the exec paths that `model` has. */
int snapshot_take_like(Arena *arena, const Snapshot *model, const char *root, Snapshot *out,
                       Error *error);

/* The outputs that an execution log lists. */
Snapshot snapshot_of_log(Arena *arena, const LoggedSpawn *spawn);

/* Whether they differ at an exec path, which either may lack. */
bool snapshots_differ_at(const Snapshot *a, const Snapshot *b, const char *path);

/* The exec paths at which they differ: first those of `a`, in its order. */
Strings snapshots_differences(Arena *arena, const Snapshot *a, const Snapshot *b);
