/*
 * The user's layers, on a tmpfs: in $SPINNEY_CACHE, or /dev/shm/spinney-UID.
 *
 * A layer is a folder that holds `tree` and `manifest`. Its name gives its hash, sketch and size,
 * so one listing is the whole index. It gets that name only once it is complete, never changes
 * afterwards, and is leased while an action uses it. So there is no lock to wait for, and nothing
 * to repair after a crash.
 */
#pragma once

#include "forest/shared/layer.h"

typedef struct {
    Arena *arena;
    const char *path;
    int fd;
    Strings names; /* as listed on opening */
    bool grew;
} Cache;

/* A layer in use. Closing `lease` lets it be evicted. */
typedef struct {
    const char *name;
    int lease;
} CachedLayer;

int cache_open(Arena *arena, Cache *out, Error *error);

/* Finds exactly this layer. */
bool cache_find(const Cache *cache, const Layer *layer, CachedLayer *out);

/* Finds the layer that is most like it, and reads that one's manifest. */
bool cache_find_similar(const Cache *cache, const Layer *layer, CachedLayer *out, Text *manifest);

int cache_build(Cache *cache, const char *exec_root, const Layer *layer, CachedLayer *out,
                Error *error);

/* If the cache grew, evicts the layers that were used longest ago until it is within its bounds. */
void cache_close(Cache *cache);

/* Where caches are. Each is made now, so that no action can make it first. */
Strings cache_folders(Arena *arena);
