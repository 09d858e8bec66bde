#include "forest/shared/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/folder.h"
#include "forest/lease.h"

/* A layer is named LAYER, a hash, "-", a sketch, "-", and its size in KiB. */
#define ANY_LAYER "layer"
#define LAYER ANY_LAYER "2-"

static const LeaseNaming building = {"spinney-building-", 16};

enum {
    HASH_DIGITS = 32,
    SKETCH_DIGITS = 4,
    SKETCH_AT = sizeof(LAYER) - 1 + HASH_DIGITS + 1,
    SIZE_AT = SKETCH_AT + SKETCH_SIZE * SKETCH_DIGITS + 1,
    MOST_LAYERS = 256,
    LARGEST_CHECKSUMS = 1 << 30,
    LONGEST_WAIT_MICROS = 2000000,
};

static void add_sketch(Text *name, const Layer *layer)
{
    for (size_t i = 0; i < SKETCH_SIZE; i++)
        text_printf(name, "%0*x", SKETCH_DIGITS, layer->sketch[i]);
}

/* The start of a layer's name, up to its sketch. */
static Text hashed_name(Arena *arena, const Text *manifest)
{
    XXH128_hash_t hash = XXH3_128bits(manifest->bytes, manifest->length);
    Text name = text_new(arena);
    text_printf(&name, LAYER "%016" PRIx64 "%016" PRIx64 "-", hash.high64, hash.low64);
    return name;
}

static const char *name_of(Arena *arena, const Layer *layer)
{
    Text name = hashed_name(arena, &layer->manifest);
    add_sketch(&name, layer);
    text_printf(&name, "-%" PRIu64, layer->kib);
    return name.bytes;
}

/* This also holds for a layer in another release's format, which is never used but is evicted. */
static bool is_layer(const char *name)
{
    return string_after(name, ANY_LAYER) && strlen(name) > SIZE_AT;
}

static int open_tree(const CachedLayer *layer)
{
    return folder_open_beneath(layer->lease, "tree", O_PATH | O_DIRECTORY, 0);
}

static bool matches_checksums(Arena *arena, const CachedLayer *layer, ChecksumExtent extent)
{
    Checksums now;
    SCOPED_FD int tree = open_tree(layer);
    return tree >= 0 && checksums_take(arena, tree, &layer->manifest, extent, &now) == 0 &&
           checksums_have_same_folders(&now, &layer->checksums) &&
           (extent == CHECKSUM_FOLDERS || now.files == layer->checksums.files);
}

/* False if that file of the layer cannot be read, or is longer than `limit`. */
static bool read_part(Arena *arena, const CachedLayer *layer, const char *name, size_t limit,
                      Text *out)
{
    SCOPED_FD int fd = folder_open_beneath(layer->lease, name, O_RDONLY, 0);
    return fd >= 0 && fd_read_all(arena, fd, name, limit, out, &(Error){0}) == 0;
}

/* A build looks at all of a layer only once. cache_confirm finds what is damaged after that. */
static bool is_whole(const Cache *cache, CachedLayer *layer, Planting planting)
{
    static const MemoType checked = {"checked layer", 0};
    Arena *arena = cache->arena;
    Text bytes;
    if (!read_part(arena, layer, "checksums", LARGEST_CHECKSUMS, &bytes) ||
        !checksums_decode(&bytes, &layer->checksums))
        return false;
    const char *name = arena_printf(arena, "%" PRIx64, XXH3_64bits(bytes.bytes, bytes.length));
    if (memo_recall(arena, cache->memo, &checked, name, &(MemoEntry){0}))
        return true;
    if (!matches_checksums(arena, layer,
                           planting == PLANT_STUBS ? CHECKSUM_STUBS : CHECKSUM_COPIES))
        return false;
    memo_keep(arena, cache->memo, &checked, name, &(MemoEntry){0});
    return true;
}

/* Keeps a leased layer if it is whole, and otherwise throws it away. */
static bool accept_layer(const Cache *cache, CachedLayer *found, Planting planting)
{
    if (!is_whole(cache, found, planting)) {
        fd_close(&found->lease);
        lease_discard(cache->arena, cache->fd, found->name);
        return false;
    }
    futimens(found->lease, NULL); /* at worst, it is evicted sooner */
    return true;
}

bool cache_find(const Cache *cache, const Layer *layer, CachedLayer *out)
{
    const char *name = name_of(cache->arena, layer);
    *out = (CachedLayer){name, lease_take(cache->fd, name), .manifest = layer->manifest};
    return out->lease >= 0 && accept_layer(cache, out, layer->planting);
}

bool cache_confirm(const Cache *cache, const CachedLayer *layer, const Table *visited)
{
    SCOPED_FD int tree = visited ? open_tree(layer) : -1;
    bool whole = tree >= 0 ? checksums_hold_at(tree, &layer->checksums, visited)
                           : matches_checksums(cache->arena, layer, CHECKSUM_FOLDERS);
    if (!whole)
        lease_discard(cache->arena, cache->fd, layer->name);
    return whole;
}

static const char *most_similar(const Cache *cache, const Layer *layer)
{
    Text sketch = text_new(cache->arena);
    add_sketch(&sketch, layer);
    const char *best = NULL;
    int most = SKETCH_SIZE / 2;
    FOR_EACH (const char *name, folder_names(cache->arena, cache->fd, "")) {
        int equal = 0;
        bool usable = is_layer(name) && string_after(name, LAYER);
        for (size_t at = 0; usable && at < sketch.length; at += SKETCH_DIGITS)
            equal += memcmp(name + SKETCH_AT + at, sketch.bytes + at, SKETCH_DIGITS) == 0;
        if (equal > most) {
            most = equal;
            best = name;
        }
    }
    return best;
}

bool cache_find_similar(const Cache *cache, const Layer *layer, CachedLayer *out)
{
    const char *name = most_similar(cache, layer);
    *out = (CachedLayer){name, .lease = name ? lease_take(cache->fd, name) : -1};
    if (name && out->lease >= 0 &&
        read_part(cache->arena, out, "manifest", 2 * layer->manifest.length, &out->manifest) &&
        string_after(name, hashed_name(cache->arena, &out->manifest).bytes))
        return accept_layer(cache, out, layer->planting);
    fd_close(&out->lease);
    return false;
}

typedef struct {
    const char *name;
    uint64_t kib;
    int64_t used; /* nanoseconds since 1970 */
} LayerUse;

static int compare_use(const void *left, const void *right)
{
    const LayerUse *a = left, *b = right;
    return COMPARE(a->used, b->used);
}

typedef struct {
    const Cache *cache;
    uint64_t bound; /* in KiB */
} Eviction;

/* It can run as a thread, so it has an arena of its own. */
static void *evict(void *context)
{
    const Eviction *eviction = context;
    int dir = eviction->cache->fd;
    SCOPED_ARENA Arena arena = arena_like(eviction->cache->arena);
    lease_sweep(&arena, dir, &building);
    LIST(LayerUse) uses = {0};
    uint64_t total = 0;
    FOR_EACH (const char *name, folder_names(&arena, dir, "")) {
        struct stat status;
        if (!is_layer(name) || fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        int64_t used = status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
        LayerUse use = {name, strtoull(name + SIZE_AT, NULL, 10), used};
        LIST_ADD(&arena, &uses, use);
        total += use.kib;
    }
    LIST_SORT(uses, compare_use);
    size_t left = uses.count;
    FOR_EACH (const LayerUse *use, uses) {
        if ((total > eviction->bound || left > MOST_LAYERS) &&
            lease_reclaim(&arena, dir, use->name)) {
            total -= use->kib;
            left--;
        }
    }
    return NULL;
}

/*
 * A copy is known by its source's time of change, which a write within the same tick of the
 * kernel's clock would leave as it is. So that tick must be over before the source is read.
 */
static void outwait_changes(const Inputs *entries)
{
    int64_t latest = 0;
    FOR_EACH (const Input *entry, *entries) {
        const SourceFile *file = source_file_of(entry);
        if (!file)
            continue;
        /* Some file systems keep only whole seconds. */
        int64_t fraction = file->changed.tv_nsec ? file->changed.tv_nsec / 1000 : 1000000;
        latest = MAX(latest, file->changed.tv_sec * 1000000 + fraction);
    }
    for (;;) {
        int64_t left = latest - clock_read_micros(CLOCK_REALTIME_COARSE);
        if (left < 0 || left > LONGEST_WAIT_MICROS) /* or else it is another machine's clock */
            return;
        usleep(1000);
    }
}

static int write_part(int dir, const char *name, const Text *text, Error *error)
{
    if (plant_bytes(dir, name, 0600, text->bytes, text->length) < 0)
        return error_errno(error, "write a layer's %s", name);
    return 0;
}

static int fill(Arena *arena, const char *exec_root, const Layer *layer, CachedLayer *built,
                Error *error)
{
    if (layer->planting == PLANT_COPIES)
        outwait_changes(&layer->entries);
    SCOPED_FD int tree = folder_make_beneath(built->lease, "tree", error);
    if (tree < 0 ||
        plant_entries(arena, tree, exec_root, &layer->entries, layer->planting, error) < 0)
        return -1;
    bool stubs = layer->planting == PLANT_STUBS;
    if (checksums_take(arena, tree, &layer->manifest, stubs ? CHECKSUM_FOLDERS : CHECKSUM_COPIES,
                       &built->checksums) < 0)
        return error_errno(error, "take the checksums of a layer");
    if (stubs)
        built->checksums.files = checksums_of_stubs(&layer->entries);
    Text checksums = checksums_encode(arena, &built->checksums);
    if (write_part(built->lease, "checksums", &checksums, error) < 0)
        return -1;
    return write_part(built->lease, "manifest", &layer->manifest, error);
}

/* Removing a layer takes half as long as building one, so the two go on side by side. */
int cache_build(Cache *cache, const char *exec_root, const Layer *layer, CachedLayer *out,
                Error *error)
{
    CachedLayer built = {.manifest = layer->manifest};
    cache->grew = true;
    uint64_t bound = cache_bound(cache);
    Eviction making_room = {cache, bound - MIN(bound, layer->kib)};
    pthread_t thread;
    built.lease = lease_create(cache->arena, cache->fd, &building, &built.name, error);
    /* Without a thread, cache_close does the evicting. */
    bool started = built.lease >= 0 && pthread_create(&thread, NULL, evict, &making_room) == 0;
    int result = built.lease < 0 ? -1 : fill(cache->arena, exec_root, layer, &built, error);
    if (started)
        pthread_join(thread, NULL);
    if (result < 0) {
        fd_close(&built.lease);
        if (error->code == ENOSPC)
            evict(&(Eviction){cache, 0});
        return error_wrap(error, "build a layer in %s", cache->path);
    }
    /* If another action has just built the same, this one is used once and then swept. */
    const char *name = name_of(cache->arena, layer);
    if (renameat2(cache->fd, built.name, cache->fd, name, RENAME_NOREPLACE) == 0)
        built.name = name;
    *out = built;
    return 0;
}

void cache_close(Cache *cache)
{
    if (cache->grew)
        evict(&(Eviction){cache, cache_bound(cache)});
    fd_close(&cache->fd);
}
