/*
 * A folder of layers; cache_place.h says where.
 *
 * A layer is a folder that holds `tree`, `manifest` and `checksums`. Its name gives its hash,
 * sketch and size, so one listing is the whole index. It gets that name only once it is complete,
 * never changes afterwards, and is leased while an action uses it. So there is no lock to wait for,
 * and nothing to repair after a crash. A layer that no longer matches its checksums is thrown away.
 */
#pragma once

#include "base/memo.h"
#include "forest/shared/checksums.h"
#include "forest/shared/layer.h"

typedef struct {
    Arena *arena;
    const char *path;
    int fd;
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

int cache_open(Arena *arena, const char *path, const Memo *memo, Cache *out, Error *error);

/* Finds exactly this layer, whole. */
bool cache_find(const Cache *cache, const Layer *layer, CachedLayer *out);

/* Finds the whole layer that is most like it. */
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
