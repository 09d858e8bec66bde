#include "forest/shared/layer.h"

#include <sys/param.h>
#include <xxhash.h>

#include "base/path.h"
#include "forest/order.h"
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

/*
 * A line of a manifest is a kind, a path and a NUL. An origin may follow: this mark, a target or a
 * source, and a NUL. So after any NUL, a byte that is not the mark starts a line.
 */
#define ORIGIN_MARK '>'

static void add_line(Layer *layer, const Input *entry, uint64_t seed, uint64_t *least,
                     size_t exec_root_length)
{
    const char *source = input_source(entry), *origin = NULL;
    enum Kind kind = entry->directory ? FOLDER : source ? SOURCE : EMPTY_FILE;
    if (entry->origin_case == INPUT__ORIGIN_SYMLINK_TARGET) {
        kind = SYMLINK;
        origin = entry->symlink_target;
    } else if (kind == SOURCE && source != entry->path) {
        origin = source;
    }

    size_t path_size = strlen(entry->path) + 1, origin_size = origin ? strlen(origin) + 2 : 0;
    size_t length = 1 + path_size + origin_size;
    char *line = text_reserve(&layer->manifest, length);
    line[0] = kind;
    memcpy(line + 1, entry->path, path_size);
    if (origin) {
        line[1 + path_size] = ORIGIN_MARK;
        memcpy(line + 2 + path_size, origin, origin_size - 1);
    }
    layer->manifest.length += length;

    uint64_t hash = XXH3_64bits_withSeed(line, length, seed);
    least[hash % SKETCH_SIZE] = MIN(least[hash % SKETCH_SIZE], hash);
    size_t target = (origin && *origin == '/' ? 0 : exec_root_length) + (origin_size ?: path_size);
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
    text_reserve(&layer->manifest, layer->entries.count * 96);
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

/* Where the entries end that share the first `prefix` bytes of the one at `start`. */
static size_t end_of_folder(const Inputs *entries, size_t start, size_t prefix)
{
    const char *first = entries->items[start]->path;
    size_t inside = start;
    for (size_t step = 1; step;) {
        bool within = inside + step < entries->count &&
                      strncmp(entries->items[inside + step]->path, first, prefix) == 0;
        inside += within ? step : 0;
        step = within ? 2 * step : step / 2;
    }
    return inside + 1;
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
    for (size_t end = end_of_folder(entries, next, prefix); next < end;) {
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

/* The rest of a manifest, from the start of a line. A NUL follows its end. */
typedef struct {
    const char *line, *end;
} Cursor;

static void skip_line(Cursor *cursor)
{
    do
        cursor->line += strlen(cursor->line) + 1;
    while (cursor->line < cursor->end && *cursor->line == ORIGIN_MARK);
}

/* Nearly all lines are the same in both, so they are compared in bulk, never one by one. */
static void skip_common_lines(Cursor *old, Cursor *new)
{
    enum {
        STRIDE = 256
    };
    size_t same = 0, most = MIN(old->end - old->line, new->end - new->line);
    while (same + STRIDE <= most && memcmp(old->line + same, new->line + same, STRIDE) == 0)
        same += STRIDE;
    while (same < most && old->line[same] == new->line[same])
        same++;
    while (same && (new->line[same - 1] || new->line[same] == ORIGIN_MARK ||
                    old->line[same] == ORIGIN_MARK))
        same--;
    old->line += same;
    new->line += same;
}

bool layer_compare(Arena *arena, const Layer *wanted, const Text *manifest, LayerChanges *out)
{
    const Text *ours = &wanted->manifest;
    size_t header = strlen(ours->bytes) + 1;
    if (manifest->length < header || manifest->bytes[manifest->length - 1] ||
        !string_equal(manifest->bytes, ours->bytes))
        return false;
    Cursor old = {manifest->bytes + header, manifest->bytes + manifest->length};
    Cursor new = {ours->bytes + header, ours->bytes + ours->length};
    LayerChanges changes = {0};
    size_t most = 8 + wanted->entries.count / ENTRIES_PER_CHANGE;
    while (changes.added.count + changes.stale.count <= most) {
        skip_common_lines(&old, &new);
        if (old.line == old.end && new.line == new.end) {
            *out = changes;
            return true;
        }
        int order = old.line == old.end   ? 1
                    : new.line == new.end ? -1
                                          : path_compare(old.line + 1, new.line + 1);
        if (order == 0 && (*old.line == FOLDER || *new.line == FOLDER))
            return false;
        if (order < 0)
            strings_add(arena, &changes.stale, old.line + 1);
        else
            ARENA_PUSH(arena, changes.added.items, changes.added.count,
                       inputs_at_or_beneath(&wanted->entries, new.line + 1));
        if (order <= 0)
            skip_line(&old);
        if (order >= 0)
            skip_line(&new);
    }
    return false;
}
