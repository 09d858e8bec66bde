#include "forest/shared/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/folder.h"
#include "forest/lease.h"
#include "forest/shared/cache_place.h"
#include "forest/sources.h"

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

int cache_open(Arena *arena, const char *path, const Memo *memo, Cache *out, Error *error)
{
    Cache cache = {.arena = arena, .path = path, .memo = memo};
    if ((cache.fd = lease_open_private(path, error)) < 0)
        return -1;
    *out = cache;
    return 0;
}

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

/* A build looks at all of a layer only once. cache_confirm finds what is damaged after that. */
static bool is_whole(const Cache *cache, CachedLayer *layer, Planting planting)
{
    static const MemoType checked = {"checked layer", 0};
    Arena *arena = cache->arena;
    Text bytes;
    SCOPED_FD int fd = folder_open_beneath(layer->lease, "checksums", O_RDONLY, 0);
    if (fd < 0 || fd_read_all(arena, fd, layer->name, LARGEST_CHECKSUMS, &bytes, &(Error){0}) < 0 ||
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

/* Hands over a leased layer if it is whole, and otherwise throws it away. */
static bool accept_layer(const Cache *cache, CachedLayer *found, Planting planting,
                         CachedLayer *out)
{
    if (!is_whole(cache, found, planting)) {
        fd_close(&found->lease);
        lease_discard(cache->arena, cache->fd, found->name);
        return false;
    }
    futimens(found->lease, NULL); /* at worst, it is evicted sooner */
    *out = *found;
    return true;
}

bool cache_find(const Cache *cache, const Layer *layer, CachedLayer *out)
{
    CachedLayer found = {.name = name_of(cache->arena, layer), .manifest = layer->manifest};
    found.lease = lease_take(cache->fd, found.name);
    return found.lease >= 0 && accept_layer(cache, &found, layer->planting, out);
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
    Strings names = folder_names(cache->arena, cache->fd, "");
    const char *best = NULL;
    int most = SKETCH_SIZE / 2;
    FOR_EACH (const char *name, names) {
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

/* False if it is damaged, or longer than `limit`. */
static bool read_manifest(Arena *arena, CachedLayer *layer, size_t limit)
{
    SCOPED_FD int fd = folder_open_beneath(layer->lease, "manifest", O_RDONLY, 0);
    Error ignored; /* the caller builds a layer instead */
    return fd >= 0 && fd_read_all(arena, fd, layer->name, limit, &layer->manifest, &ignored) == 0 &&
           string_after(layer->name, hashed_name(arena, &layer->manifest).bytes);
}

bool cache_find_similar(const Cache *cache, const Layer *layer, CachedLayer *out)
{
    CachedLayer found = {.name = most_similar(cache, layer)};
    if (!found.name || (found.lease = lease_take(cache->fd, found.name)) < 0)
        return false;
    if (read_manifest(cache->arena, &found, 2 * layer->manifest.length))
        return accept_layer(cache, &found, layer->planting, out);
    fd_close(&found.lease);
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
    return (a->used > b->used) - (a->used < b->used);
}

static void evict(const Cache *cache, uint64_t bound)
{
    Arena *arena = cache->arena;
    lease_sweep(arena, cache->fd, &building);
    Strings names = folder_names(arena, cache->fd, "");
    LayerUse *uses = ARENA_ARRAY(arena, LayerUse, names.count);
    size_t count = 0;
    uint64_t total = 0;
    FOR_EACH (const char *name, names) {
        struct stat status;
        if (!is_layer(name) || fstatat(cache->fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        int64_t used = status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
        uses[count] = (LayerUse){name, strtoull(name + SIZE_AT, NULL, 10), used};
        total += uses[count++].kib;
    }
    qsort(uses, count, sizeof(*uses), compare_use);
    for (size_t i = 0, left = count; i < count && (total > bound || left > MOST_LAYERS); i++) {
        if (lease_reclaim(arena, cache->fd, uses[i].name)) {
            total -= uses[i].kib;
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
    SCOPED_FD int fd = folder_open_beneath(dir, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (fd < 0 || fd_write_all(fd, text->bytes, text->length) < 0)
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
static int fill_while_evicting(const Cache *cache, const char *exec_root, const Layer *layer,
                               CachedLayer *built, Error *error)
{
    SCOPED_ARENA Arena arena = arena_like(cache->arena);
    uint64_t bound = cache_place_bound(cache->fd);
    Eviction eviction = {{.arena = &arena, .fd = cache->fd}, bound - MIN(bound, layer->kib)};
    pthread_t thread;
    /* Without a thread, cache_close does it. */
    bool started = pthread_create(&thread, NULL, make_room, &eviction) == 0;
    int result = fill(cache->arena, exec_root, layer, built, error);
    if (started)
        pthread_join(thread, NULL);
    return result;
}

int cache_build(Cache *cache, const char *exec_root, const Layer *layer, CachedLayer *out,
                Error *error)
{
    Arena *arena = cache->arena;
    CachedLayer built = {.manifest = layer->manifest};
    built.lease = lease_create(arena, cache->fd, &building, &built.name, error);
    cache->grew = true;
    if (built.lease < 0 || fill_while_evicting(cache, exec_root, layer, &built, error) < 0) {
        fd_close(&built.lease);
        if (error->code == ENOSPC)
            evict(cache, 0);
        return error_wrap(error, "build a layer in %s", cache->path);
    }
    /* If another action has just built the same, this one is used once and then swept. */
    const char *name = name_of(arena, layer);
    if (renameat2(cache->fd, built.name, cache->fd, name, RENAME_NOREPLACE) == 0)
        built.name = name;
    *out = built;
    return 0;
}

void cache_close(Cache *cache)
{
    if (cache->grew)
        evict(cache, cache_place_bound(cache->fd));
    fd_close(&cache->fd);
}
