/*
 * Tells whether a layer is still as it was built. Anything may tidy up in /dev/shm, and an overlay
 * shows a damaged layer without complaint.
 *
 * Adding or removing a name changes its folder's time, and links never change otherwise. So it is
 * enough to look at the folders and the regular files. For a copy the time of change counts too,
 * since an edit may keep its size and restore its other times. A stub holds no data to edit.
 */
#pragma once

#include "base/table.h"
#include "forest/shared/layer.h"

/* A folder or an empty file, as checksums of its path and of its mode, size and times. */
typedef struct {
    uint64_t path, status;
} PathSum;

typedef struct {
    LIST(PathSum) paths; /* ordered by `path` */
    uint64_t files;      /* one checksum for all stubs and copies */
} Checksums;

typedef enum {
    CHECKSUM_FOLDERS, /* leaves `files` zero */
    CHECKSUM_STUBS,   /* and the files of a layer of stubs */
    CHECKSUM_COPIES,  /* and those of any other layer */
} ChecksumExtent;

/* Looks at what a manifest lists in the folder `tree`. Fails with errno if anything is missing. */
int checksums_take(Arena *arena, int tree, const Text *manifest, ChecksumExtent extent,
                   Checksums *out);

bool checksums_have_same_folders(const Checksums *a, const Checksums *b);

/* Looks only at those of the exec paths, which are the keys of `paths`, that have a checksum. */
bool checksums_hold_at(int tree, const Checksums *checksums, const Table *paths);

/* As they are stored with their layer. Decoded ones point into `bytes`. */
Text checksums_encode(Arena *arena, const Checksums *checksums);
bool checksums_decode(const Text *bytes, Checksums *out);

/* What `files` is for stubs that were just planted from these entries, without a stat of each. */
uint64_t checksums_of_stubs(const Inputs *entries);
