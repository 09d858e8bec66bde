/*
 * Where layers are kept, and how much room they may take.
 *
 * Links and stubs go in $SPINNEY_CACHE, or else on the tmpfs at /dev/shm/spinney-UID. Actions need
 * /dev/shm themselves, so where that is small they go on disk, in spinney/layers of the output
 * base. Copies always go there.
 */
#pragma once

#include <stdint.h>

#include "base/string_list.h"
#include "forest/plant.h"

/* The folder for layers of about `entries` entries in all. NULL on failure. */
const char *cache_place_choose(Arena *arena, const Action *action, Planting planting,
                               size_t entries, Error *error);

/* The most that the cache in this open folder may hold, in KiB. */
uint64_t cache_place_bound(int dir);

/*
 * Layers on disk are not synced, so after a crash they may have lost data. They are therefore valid
 * only until the next boot, which this names. It is "" on a tmpfs, and NULL on failure.
 */
const char *cache_place_epoch(Arena *arena, int dir, Error *error);

/* The caches that an action could write to. Each is made now, so that no action makes it first. */
Strings cache_place_exposed(Arena *arena);
