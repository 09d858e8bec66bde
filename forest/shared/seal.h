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

#include "base/text.h"
#include "forest/scan.h"

/* Checksums of the modes, sizes and times. */
typedef struct {
    uint64_t folders; /* and empty files, which are few */
    uint64_t files;   /* stubs and copies */
} Seal;

typedef enum {
    SEAL_FOLDERS, /* leaves `files` zero */
    SEAL_ALL,
} SealExtent;

/* Looks at what a manifest lists in the folder `tree`. Fails with errno if anything is missing. */
int seal_take(int tree, const Text *manifest, SealExtent extent, Seal *out);

/* What Seal.files is for stubs that were just planted from these entries, without a stat of each.
 */
uint64_t seal_of_stubs(const Inputs *entries);
