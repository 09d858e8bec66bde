#include "forest/shared/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "forest/lease.h"
#include "forest/plant.h"

/* A layer is named LAYER, a hash, "-", a sketch, "-", and its size in KiB. */
#define LAYER "layer1-"
#define BUILDING "spinney-building-"

enum {
    HASH_DIGITS = 32,
    SKETCH_DIGITS = 4,
    SKETCH_AT = sizeof(LAYER) - 1 + HASH_DIGITS + 1,
    SIZE_AT = SKETCH_AT + SKETCH_SIZE * SKETCH_DIGITS + 1,
    MOST_LAYERS = 256,
    MOST_KIB = 2 << 20,
};

static const char *default_path(Arena *arena)
{
    return arena_printf(arena, "/dev/shm/spinney-%u", geteuid());
}

static const char *chosen_path(void)
{
    const char *path = getenv("SPINNEY_CACHE");
    return path && *path == '/' ? path : NULL;
}

Strings cache_folders(Arena *arena)
{
    Strings folders = {0};
    strings_add(arena, &folders, default_path(arena));
    if (chosen_path())
        strings_add(arena, &folders, chosen_path());
    for (size_t i = 0; i < folders.count; i++)
        mkdir(folders.items[i], 0700); /* where we cannot, an action cannot either */
    return folders;
}

int cache_open(Arena *arena, Cache *out, Error *error)
{
    Cache cache = {.arena = arena, .path = chosen_path() ?: default_path(arena)};
    SCOPED_FD int fd = lease_open_private(cache.path, error);
    if (fd < 0 || folder_list(arena, fd, "", &cache.names, error) < 0)
        return -1;
    cache.fd = fd_take(&fd);
    *out = cache;
    return 0;
}

static void add_sketch(Text *name, const Layer *layer)
{
    for (size_t i = 0; i < SKETCH_SIZE; i++)
        text_printf(name, "%0*x", SKETCH_DIGITS, layer->sketch[i]);
}

static const char *name_of(Arena *arena, const Layer *layer)
{
    XXH128_hash_t hash = XXH3_128bits(layer->manifest.bytes, layer->manifest.length);
    Text name = text_new(arena);
    text_printf(&name, LAYER "%016" PRIx64 "%016" PRIx64 "-", hash.high64, hash.low64);
    add_sketch(&name, layer);
    text_printf(&name, "-%" PRIu64, layer->kib);
    return name.bytes;
}

static bool is_layer(const char *name)
{
    return string_after(name, LAYER) && strlen(name) > SIZE_AT;
}

/*
 * The manifest is made last and tmpfs lists the newest first, so it is also the first thing that
 * an interrupted `rm -r` takes. A layer without one is thrown away.
 */
static bool take(const Cache *cache, const char *name, CachedLayer *out)
{
    SCOPED_FD int lease = lease_take(cache->fd, name);
    if (lease < 0)
        return false;
    if (faccessat(lease, "manifest", F_OK, 0) < 0 || faccessat(lease, "tree", F_OK, 0) < 0) {
        fd_close(&lease);
        lease_reclaim(cache->arena, cache->fd, name);
        return false;
    }
    futimens(lease, NULL); /* at worst, it is evicted sooner */
    *out = (CachedLayer){name, fd_take(&lease)};
    return true;
}

bool cache_find(const Cache *cache, const Layer *layer, CachedLayer *out)
{
    return take(cache, name_of(cache->arena, layer), out);
}

static const char *most_similar(const Cache *cache, const Layer *layer)
{
    Text sketch = text_new(cache->arena);
    add_sketch(&sketch, layer);
    const char *best = NULL;
    int most = SKETCH_SIZE / 2;
    for (size_t i = 0; i < cache->names.count; i++) {
        const char *name = cache->names.items[i];
        int equal = 0;
        for (size_t at = 0; is_layer(name) && at < sketch.length; at += SKETCH_DIGITS)
            equal += memcmp(name + SKETCH_AT + at, sketch.bytes + at, SKETCH_DIGITS) == 0;
        if (equal > most) {
            most = equal;
            best = name;
        }
    }
    return best;
}

bool cache_find_similar(const Cache *cache, const Layer *layer, CachedLayer *out, Text *manifest)
{
    CachedLayer found;
    const char *name = most_similar(cache, layer);
    if (!name || !take(cache, name, &found))
        return false;
    SCOPED_FD int fd = folder_open_beneath(found.lease, "manifest", O_RDONLY, 0);
    Error ignored; /* the caller builds a layer instead */
    if (fd < 0 ||
        fd_read_all(cache->arena, fd, name, 2 * layer->manifest.length, manifest, &ignored) < 0) {
        fd_close(&found.lease);
        return false;
    }
    *out = found;
    return true;
}

typedef struct {
    const char *name;
    uint64_t kib;
    struct timespec used;
} Tenant;

static int compare_use(const void *left, const void *right)
{
    const struct timespec *a = &((const Tenant *)left)->used, *b = &((const Tenant *)right)->used;
    if (a->tv_sec != b->tv_sec)
        return a->tv_sec < b->tv_sec ? -1 : 1;
    return (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

/* $SPINNEY_CACHE_MIB; or 2 GiB, but no more than a 16th of memory or half of the file system. */
static uint64_t size_bound(const Cache *cache)
{
    const char *setting = getenv("SPINNEY_CACHE_MIB");
    if (setting && *setting && !setting[strspn(setting, "0123456789")])
        return MIN(strtoull(setting, NULL, 10), UINT64_MAX >> 10) << 10;
    uint64_t bound = MIN(MOST_KIB, sysconf(_SC_PHYS_PAGES) / 16 * (sysconf(_SC_PAGESIZE) >> 10));
    struct statvfs room;
    if (fstatvfs(cache->fd, &room) == 0 && room.f_blocks)
        bound = MIN(bound, room.f_blocks * room.f_frsize >> 11);
    return bound;
}

static void evict(const Cache *cache, uint64_t bound)
{
    Arena *arena = cache->arena;
    Strings names;
    Error ignored; /* whoever next adds a layer tries again */
    lease_sweep(arena, cache->fd, BUILDING);
    if (folder_list(arena, cache->fd, "", &names, &ignored) < 0)
        return;
    Tenant *tenants = ARENA_ARRAY(arena, Tenant, names.count);
    size_t count = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        struct stat status;
        if (!is_layer(name) || fstatat(cache->fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        tenants[count] = (Tenant){name, strtoull(name + SIZE_AT, NULL, 10), status.st_mtim};
        total += tenants[count++].kib;
    }
    qsort(tenants, count, sizeof(*tenants), compare_use);
    for (size_t i = 0, left = count; i < count && (total > bound || left > MOST_LAYERS); i++) {
        if (lease_reclaim(arena, cache->fd, tenants[i].name)) {
            total -= tenants[i].kib;
            left--;
        }
    }
}

typedef struct {
    Cache cache; /* a copy, with an arena of its own */
    uint64_t bound;
} Eviction;

static void *make_room(void *context)
{
    const Eviction *eviction = context;
    evict(&eviction->cache, eviction->bound);
    return NULL;
}

static int fill(Arena *arena, int dir, const char *exec_root, const Layer *layer, Error *error)
{
    SCOPED_FD int tree = folder_make_beneath(dir, "tree", error);
    if (tree < 0 || plant_entries(arena, tree, exec_root, &layer->entries, false, error) < 0)
        return -1;
    SCOPED_FD int fd = folder_open_beneath(dir, "manifest", O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (fd < 0 || fd_write_all(fd, layer->manifest.bytes, layer->manifest.length) < 0)
        return error_errno(error, "write a manifest");
    return 0;
}

/* Removing a layer takes half as long as building one, so the two go on side by side. */
static int fill_while_evicting(const Cache *cache, int dir, const char *exec_root,
                               const Layer *layer, Error *error)
{
    SCOPED_ARENA Arena arena = arena_like(cache->arena);
    uint64_t bound = size_bound(cache);
    Eviction eviction = {{.arena = &arena, .fd = cache->fd}, bound - MIN(bound, layer->kib)};
    pthread_t thread;
    /* Without a thread, cache_close does it. */
    bool started = pthread_create(&thread, NULL, make_room, &eviction) == 0;
    int result = fill(cache->arena, dir, exec_root, layer, error);
    if (started)
        pthread_join(thread, NULL);
    return result;
}

int cache_build(Cache *cache, const char *exec_root, const Layer *layer, CachedLayer *out,
                Error *error)
{
    Arena *arena = cache->arena;
    const char *building, *name = name_of(arena, layer);
    SCOPED_FD int lease = lease_create(arena, cache->fd, BUILDING, &building, error);
    cache->grew = true;
    if (lease < 0 || fill_while_evicting(cache, lease, exec_root, layer, error) < 0) {
        fd_close(&lease);
        if (error->code == ENOSPC)
            evict(cache, 0);
        return error_wrap(error, "build a layer in %s", cache->path);
    }
    /* If another action has just built the same, this one is used once and then swept. */
    bool named = renameat2(cache->fd, building, cache->fd, name, RENAME_NOREPLACE) == 0;
    *out = (CachedLayer){named ? name : building, fd_take(&lease)};
    return 0;
}

void cache_close(Cache *cache)
{
    if (cache->grew)
        evict(cache, size_bound(cache));
    fd_close(&cache->fd);
}
