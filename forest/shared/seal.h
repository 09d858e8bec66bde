/*
 * Tells whether a layer is still as it was built. Anything may tidy up in /dev/shm, and an overlay
 * shows a damaged layer without complaint.
 *
 * Adding or removing a name changes its folder's time, and links never change otherwise. So it is
 * enough to look at the folders and the regular files.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/table.h"
#include "base/text.h"
#include "forest/scan.h"

/* A folder or an empty file, as checksums of its path and of its mode, size and time. */
typedef struct {
    uint64_t path, status;
} SealedPath;

typedef struct {
    SealedPath *paths; /* ordered by `path` */
    size_t count;
    uint64_t files; /* one checksum for all stubs and copies */
} Seal;

typedef enum {
    SEAL_FOLDERS, /* leaves `files` zero */
    SEAL_ALL,
} SealExtent;

/* Looks at what a manifest lists in the folder `tree`. Fails with errno if anything is missing. */
int seal_take(Arena *arena, int tree, const Text *manifest, SealExtent extent, Seal *out);

bool seal_has_same_folders(const Seal *a, const Seal *b);

/* Looks only at those of the exec paths, which are the keys of `paths`, that the seal covers. */
bool seal_holds_at(int tree, const Seal *seal, const Table *paths);

/* A seal as it is stored with its layer. A decoded one points into `bytes`. */
Text seal_encode(Arena *arena, const Seal *seal);
bool seal_decode(const Text *bytes, Seal *out);

/* What Seal.files is for stubs that were just planted from these entries, without a stat of each.
 */
uint64_t seal_of_stubs(const Inputs *entries);
