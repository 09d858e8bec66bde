/*
 * A folder of layers.
 *
 * Links and stubs go in $SPINNEY_CACHE, or else on the tmpfs at /dev/shm/spinney-UID. Actions need
 * /dev/shm themselves, so where that is small they go on disk, in spinney/layers of the output
 * base. Copies always go there.
 *
 * A layer is a folder that holds `tree`, `manifest` and `checksums`. Its name gives its hash,
 * sketch and size, so one listing is the whole index. It gets that name only once it is complete,
 * never changes afterwards, and is leased while an action uses it. So there is no lock to wait for,
 * and nothing to repair after a crash. A layer that no longer matches its checksums is thrown away.
 */
#pragma once

#include "forest/shared/checksums.h"

typedef struct {
    Arena *arena;
    const char *path;
    int fd;
    /*
     * Layers on disk are not synced, so after a crash they may have lost data. They are therefore
     * valid only until the next boot, which this names. It is "" on a tmpfs.
     */
    const char *epoch;
    const Memo *memo; /* the build's, which knows the layers that have been checked; or NULL */
    bool grew;
} Cache;

/* A layer in use. Closing `lease` lets it be evicted. */
typedef struct {
    const char *name;
    int lease;
    Text manifest;
    Checksums checksums;
} CachedLayer;

/* The caches that an action could write to. Each is made now, so that no action makes it first. */
Strings cache_exposed_folders(Arena *arena);

/* Opens the cache that suits this plan. */
int cache_open(Arena *arena, const Plan *plan, Planting planting, const Memo *memo, Cache *out,
               Error *error);

/* The most that it may hold, in KiB. */
uint64_t cache_bound(const Cache *cache);

/* These find exactly this layer, or the one most like it, whole. If not, `out` has no lease. */
bool cache_find(const Cache *cache, const Layer *layer, CachedLayer *out);
bool cache_find_similar(const Cache *cache, const Layer *layer, CachedLayer *out);

int cache_build(Cache *cache, const char *exec_root, const Layer *layer, CachedLayer *out,
                Error *error);

/*
 * Whether a layer in use still has all of its entries, or else is thrown away. With `visited`,
 * whose keys are exec paths, only the entries of those folders count.
 */
bool cache_confirm(const Cache *cache, const CachedLayer *layer, const Table *visited);

/* If the cache grew, evicts the layers that were used longest ago until it is within its bounds. */
void cache_close(Cache *cache);
