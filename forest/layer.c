#include "forest/layer.h"

#include <sys/param.h>
#include <xxhash.h>

#include "base/path.h"
#include "proto/action.h"

enum {
    /* Below this, planting links on disk costs no more than an overlay does. */
    SMALLEST_LAYER = 256,
    /* Every lookup that fails near the top of the forest searches each layer. */
    MOST_LAYERS = 16,
    /* Deep enough for external/REPOSITORY, which many actions have in common. */
    DEEPEST_DIVISION = 2,
    /* A change is planted on disk for every action, and an entry of a new layer only once. */
    ENTRIES_PER_CHANGE = 64,
    /* tmpfs keeps a target shorter than this with the inode, and gives any other a page. */
    SHORT_TARGET = 128,
};

enum Kind {
    FOLDER = 'd',
    EMPTY_FILE = 'f',
    SYMLINK = 'l',
    SOURCE = 's'
};

/* One line of a manifest: the kind, then the path and the origin, each ending with a NUL. */
typedef struct {
    const char *start, *path;
    size_t length;
} Line;

static void add_line(Layer *layer, const Input *entry, uint64_t seed, uint64_t *least,
                     size_t exec_root_length)
{
    const char *source = input_source(entry), *origin = "";
    enum Kind kind = entry->directory ? FOLDER : source ? SOURCE : EMPTY_FILE;
    if (entry->origin_case == INPUT__ORIGIN_SYMLINK_TARGET) {
        kind = SYMLINK;
        origin = entry->symlink_target;
    } else if (kind == SOURCE && source != entry->path) {
        origin = source;
    }

    size_t path_size = strlen(entry->path) + 1, origin_size = strlen(origin) + 1;
    size_t length = 1 + path_size + origin_size;
    char *line = text_reserve(&layer->manifest, length);
    line[0] = kind;
    memcpy(mempcpy(line + 1, entry->path, path_size), origin, origin_size);
    layer->manifest.length += length;

    uint64_t hash = XXH3_64bits_withSeed(line, length, seed);
    least[hash % SKETCH_SIZE] = MIN(least[hash % SKETCH_SIZE], hash);
    size_t target = (*origin == '/' ? 0 : exec_root_length) + (*origin ? origin_size : path_size);
    layer->kib += target < SHORT_TARGET ? 1 : 5;
}

/* The sketch is a one-permutation MinHash: the least hash in each of a few buckets. */
static void describe(Arena *arena, const char *exec_root, Layer *layer)
{
    size_t length = strlen(exec_root);
    uint64_t seed = XXH3_64bits(exec_root, length), least[SKETCH_SIZE];
    memset(least, 0xff, sizeof(least));
    layer->manifest = text_new(arena);
    /* Room that is never written costs nothing, and growing would copy. */
    text_reserve(&layer->manifest, layer->entries.count * 128);
    text_add_bytes(&layer->manifest, exec_root, length + 1);
    for (size_t i = 0; i < layer->entries.count; i++)
        add_line(layer, layer->entries.items[i], seed, least, length);
    for (size_t i = 0; i < SKETCH_SIZE; i++)
        layer->sketch[i] = least[i] / SKETCH_SIZE;
}

typedef struct {
    Arena *arena;
    const Plan *plan;
    size_t large; /* entries that make a folder a layer of its own */
    /* Entries that are in no layer yet. Those of the folder being divided are at the end. */
    Inputs pending;
    Division division;
} Divider;

static void cut_layer(Divider *divider, const char *folder, size_t from)
{
    Arena *arena = divider->arena;
    size_t count = divider->pending.count - from;
    Layer layer = {.folder = folder, .entries = {ARENA_ARRAY(arena, Input *, count), count}};
    memcpy(layer.entries.items, divider->pending.items + from, count * sizeof(Input *));
    describe(arena, divider->plan->action->exec_root, &layer);
    ARENA_PUSH(arena, divider->division.layers, divider->division.count, layer);
    divider->pending.count = from;
}

/*
 * Takes the entries from `next` on that begin with the first `prefix` bytes of that one's path,
 * and makes a layer of those that no layer further down took, if they are many.
 */
static size_t divide_folder(Divider *divider, size_t next, size_t prefix, int depth)
{
    const Inputs *entries = &divider->plan->entries;
    const char *first = entries->items[next]->path;
    size_t from = divider->pending.count;
    while (next < entries->count && strncmp(entries->items[next]->path, first, prefix) == 0) {
        Input *entry = entries->items[next];
        const char *slash = depth < DEEPEST_DIVISION ? strchr(entry->path + prefix, '/') : NULL;
        if (slash) {
            next = divide_folder(divider, next, slash + 1 - entry->path, depth + 1);
            continue;
        }
        /* Inline content is particular to one action. */
        if (entry->origin_case == INPUT__ORIGIN_CONTENT && entry->content.len)
            ARENA_PUSH(divider->arena, divider->division.own.items, divider->division.own.count,
                       entry);
        else
            divider->pending.items[divider->pending.count++] = entry;
        next++;
    }
    if (divider->pending.count - from >= (depth ? divider->large : SMALLEST_LAYER))
        cut_layer(divider, arena_bytes(divider->arena, first, prefix ? prefix - 1 : 0), from);
    return next;
}

Division layer_divide(Arena *arena, const Plan *plan)
{
    size_t count = plan->entries.count;
    if (count < SMALLEST_LAYER)
        return (Division){.own = plan->entries};
    Divider divider = {
        .arena = arena,
        .plan = plan,
        .large = MAX(SMALLEST_LAYER, count / (MOST_LAYERS - 1) + 1),
        .pending = {ARENA_ARRAY(arena, Input *, count), 0},
    };
    divide_folder(&divider, 0, 0, 0);
    Inputs *own = &divider.division.own;
    for (size_t i = 0; i < divider.pending.count; i++)
        ARENA_PUSH(arena, own->items, own->count, divider.pending.items[i]);
    return divider.division;
}

/* The line at `at`. Its path is NULL at the end, and its length 0 if it is cut short. */
static Line line_at(const Text *manifest, const char *at)
{
    const char *end = manifest->bytes + manifest->length;
    if (at >= end)
        return (Line){at, NULL, 0};
    const char *origin = at + strlen(at) + 1;
    const char *next = origin < end ? origin + strlen(origin) + 1 : NULL;
    return (Line){at, at + 1, *at && next && next <= end ? next - at : 0};
}

static Line next_line(const Text *manifest, Line line)
{
    return line_at(manifest, line.start + line.length);
}

bool layer_compare(Arena *arena, const Layer *wanted, const Text *manifest, LayerChanges *out)
{
    size_t header = strlen(wanted->manifest.bytes) + 1, index = 0;
    if (manifest->length < header || !string_equal(manifest->bytes, wanted->manifest.bytes))
        return false;
    LayerChanges changes = {0};
    size_t most = 8 + wanted->entries.count / ENTRIES_PER_CHANGE;
    Line old = line_at(manifest, manifest->bytes + header);
    Line new = line_at(&wanted->manifest, wanted->manifest.bytes + header);
    while (old.path || new.path) {
        if (old.path && !old.length)
            return false;
        bool same = old.length == new.length &&memcmp(old.start, new.start, old.length) == 0;
        int order = same ? 0 : !old.path ? 1 : !new.path ? -1 : path_compare(old.path, new.path);
        if (!same && order == 0 && (*old.start == FOLDER || *new.start == FOLDER))
            return false;
        if (order < 0)
            strings_add(arena, &changes.stale, old.path);
        else if (!same)
            ARENA_PUSH(arena, changes.added.items, changes.added.count,
                       wanted->entries.items[index]);
        if (changes.added.count + changes.stale.count > most)
            return false;
        if (order <= 0)
            old = next_line(manifest, old);
        if (order >= 0) {
            new = next_line(&wanted->manifest, new);
            index++;
        }
    }
    *out = changes;
    return true;
}
