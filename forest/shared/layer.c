#include "forest/shared/layer.h"

#include <sys/param.h>
#include <xxhash.h>

#include "base/path.h"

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
    /* Among a few inputs, only files of this size are shared, so that their layer is reused. */
    LARGE_FILE = 256 << 10,
    /* Copying less costs no more than an overlay, in which a folder could not be renamed. */
    FEWEST_SHARED_BYTES = 2 << 20,
    /* Copying this many bytes takes about as long as making one entry of a layer. */
    BYTES_PER_ENTRY = 16 << 10,
};

/* The size of the file that an entry stands for, where that is staged as a real file. */
static off_t file_size(const Input *entry, Planting planting)
{
    const SourceFile *file = planting == PLANT_LINKS ? NULL : source_file_of(entry);
    return file ? file->size : 0;
}

/* Inline content is particular to one action, and some files can only be copied for each. */
static bool can_be_shared(const Input *entry, Planting planting)
{
    if (entry->origin_case == INPUT__ORIGIN_CONTENT)
        return entry->content.len == 0;
    const SourceFile *file = planting == PLANT_LINKS ? NULL : source_file_of(entry);
    return !file || (S_ISREG(file->mode) && (planting == PLANT_COPIES || file->redirect));
}

/* A stub holds no data, so it stays right for as long as its source's size, mode and time do. */
static void hash_source(const SourceFile *file, Planting planting, char digits[static 17])
{
    uint64_t facts[] = {
        file->mode, file->size, file->modified.tv_sec, file->modified.tv_nsec, 0, 0, 0,
    };
    if (planting == PLANT_COPIES) {
        facts[4] = file->changed.tv_sec;
        facts[5] = file->changed.tv_nsec;
        facts[6] = file->inode;
    }
    const char *place = planting == PLANT_COPIES ? file->input.source : file->redirect;
    uint64_t hash = string_hash(XXH3_64bits(facts, sizeof(facts)), place);
    for (int i = 0; i < 16; i++)
        digits[i] = "0123456789abcdef"[hash >> 4 * i & 15];
    digits[16] = '\0';
}

/* Appends a line, and returns its length. `origin` may be NULL. */
static size_t add_line(Text *manifest, LineKind kind, const char *path, const char *origin)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): an Input always has a path
    size_t path_size = strlen(path) + 1, origin_size = origin ? strlen(origin) + 2 : 0;
    size_t length = 1 + path_size + origin_size;
    char *line = text_reserve(manifest, length);
    line[0] = kind;
    memcpy(line + 1, path, path_size);
    if (origin) {
        line[1 + path_size] = ORIGIN_MARK;
        memcpy(line + 2 + path_size, origin, origin_size - 1);
    }
    manifest->length += length;
    return length;
}

static size_t add_entry(Layer *layer, const Input *entry, size_t exec_root_length)
{
    Text *manifest = &layer->manifest;
    const char *source = input_source(entry);
    layer->kib++;
    if (entry->directory)
        return add_line(manifest, LINE_FOLDER, entry->path, NULL);
    if (entry->origin_case == INPUT__ORIGIN_SYMLINK_TARGET)
        return add_line(manifest, LINE_SYMLINK, entry->path, entry->symlink_target);
    if (!source)
        return add_line(manifest, LINE_EMPTY_FILE, entry->path, NULL);
    if (layer->planting == PLANT_LINKS) {
        size_t target_length = (*source == '/' ? 0 : exec_root_length + 1) + strlen(source);
        layer->kib += target_length < SHORT_TARGET ? 0 : 4;
        return add_line(manifest, LINE_SOURCE, entry->path, source == entry->path ? NULL : source);
    }
    char digits[17];
    const SourceFile *file = source_file_of(entry);
    hash_source(file, layer->planting, digits);
    if (layer->planting == PLANT_COPIES)
        layer->kib += roundup(file->size, 4096) >> 10;
    return add_line(manifest, LINE_FILE, entry->path, digits);
}

/* The sketch is a one-permutation MinHash: the least hash in each of a few buckets. */
static void describe(Arena *arena, const DivisionOptions *options, Layer *layer)
{
    Text *manifest = &layer->manifest;
    *manifest = text_new(arena);
    /* Room that is never written costs nothing, and growing would copy. */
    text_reserve(manifest, layer->entries.count * 96);
    text_printf(manifest, "%d %s %s", options->planting, options->epoch, options->exec_root);
    text_add_char(manifest, '\0');

    size_t exec_root_length = strlen(options->exec_root);
    uint64_t seed = XXH3_64bits(manifest->bytes, manifest->length), least[SKETCH_SIZE];
    memset(least, 0xff, sizeof(least));
    FOR_EACH (const Input *entry, layer->entries) {
        size_t length = add_entry(layer, entry, exec_root_length);
        uint64_t hash =
            XXH3_64bits_withSeed(manifest->bytes + manifest->length - length, length, seed);
        least[hash % SKETCH_SIZE] = MIN(least[hash % SKETCH_SIZE], hash);
    }
    for (size_t i = 0; i < SKETCH_SIZE; i++)
        layer->sketch[i] = least[i] / SKETCH_SIZE;
}

typedef struct {
    Arena *arena;
    const Inputs *entries;
    const DivisionOptions *options;
    size_t large; /* entries that make a folder a layer of its own */
    /* Entries that are in no layer yet. Those of the folder being divided are at the end. */
    Inputs pending;
    Division division;
} Divider;

/* Makes a layer of the pending entries from index `from` on. */
static void cut_layer(Divider *divider, const char *folder, size_t from)
{
    Arena *arena = divider->arena;
    size_t count = divider->pending.count - from;
    Layer layer = {
        .folder = folder,
        .entries = {ARENA_ARRAY(arena, Input *, count), count},
        .planting = divider->options->planting,
    };
    memcpy(layer.entries.items, divider->pending.items + from, count * sizeof(Input *));
    describe(arena, divider->options, &layer);
    LIST_ADD(arena, &divider->division.layers, layer);
    divider->pending.count = from;
}

/*
 * Takes the entries from `next` on that begin with the first `prefix` bytes of that one's path,
 * and makes a layer of those that no layer further down took, if they are many.
 */
static size_t divide_folder(Divider *divider, size_t next, size_t prefix, int depth)
{
    const Inputs *entries = divider->entries;
    const char *first = entries->items[next]->path;
    size_t from = divider->pending.count;
    while (next < entries->count && strncmp(entries->items[next]->path, first, prefix) == 0) {
        Input *entry = entries->items[next];
        const char *slash = depth < DEEPEST_DIVISION ? strchr(entry->path + prefix, '/') : NULL;
        if (slash) {
            next = divide_folder(divider, next, slash + 1 - entry->path, depth + 1);
            continue;
        }
        if (can_be_shared(entry, divider->options->planting))
            divider->pending.items[divider->pending.count++] = entry;
        else
            LIST_ADD(divider->arena, &divider->division.own, entry);
        next++;
    }
    if (divider->pending.count - from >= (depth ? divider->large : SMALLEST_LAYER))
        cut_layer(divider, arena_bytes(divider->arena, first, prefix ? prefix - 1 : 0), from);
    return next;
}

/* Too few entries are left for a layer, but large files get one all the same. */
static void divide_rest(Divider *divider)
{
    Inputs *pending = &divider->pending;
    size_t large = 0;
    FOR_EACH (Input *entry, *pending) {
        if (file_size(entry, divider->options->planting) >= LARGE_FILE)
            pending->items[large++] = entry;
        else
            LIST_ADD(divider->arena, &divider->division.own, entry);
    }
    pending->count = large;
    if (large)
        cut_layer(divider, "", 0);
}

bool layer_is_worthwhile(const Inputs *entries, Planting planting)
{
    if (entries->count >= SMALLEST_LAYER)
        return true;
    uint64_t bytes = 0;
    FOR_EACH (const Input *entry, *entries) {
        off_t size = file_size(entry, planting);
        bytes += size >= LARGE_FILE ? size : 0;
    }
    return bytes >= FEWEST_SHARED_BYTES;
}

Division layer_divide(Arena *arena, const Inputs *entries, const DivisionOptions *options)
{
    size_t large = MAX(SMALLEST_LAYER, entries->count / (MOST_LAYERS - 1) + 1);
    Divider divider = {
        .arena = arena,
        .entries = entries,
        .options = options,
        .large = options->single ? SIZE_MAX : large,
        .pending = {ARENA_ARRAY(arena, Input *, entries->count), 0},
    };
    if (entries->count)
        divide_folder(&divider, 0, 0, 0);
    divide_rest(&divider);
    return divider.division;
}

/* Nearly all lines are the same in both, so they are compared in bulk, never one by one. */
static void skip_common_lines(ManifestCursor *old, ManifestCursor *new)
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

/* As path_compare, of the lines' paths. A manifest's end comes after every line. */
static int compare_lines(const ManifestCursor *old, const ManifestCursor *new)
{
    if (old->line == old->end)
        return 1;
    if (new->line == new->end)
        return -1;
    return path_compare(old->line + 1, new->line + 1);
}

/* Added files are copied for every action that uses the layer. */
static bool is_cheap_to_add(const Layer *wanted, const Inputs *added)
{
    uint64_t bytes = 0;
    FOR_EACH (const Input *entry, *added)
        bytes += file_size(entry, wanted->planting);
    return bytes <= MAX(wanted->entries.count * BYTES_PER_ENTRY, (wanted->kib << 10) / 8);
}

bool layer_compare(Arena *arena, const Layer *wanted, const Text *manifest, LayerChanges *out)
{
    if (!string_equal(manifest->bytes, wanted->manifest.bytes))
        return false;
    ManifestCursor old = manifest_lines(manifest), new = manifest_lines(&wanted->manifest);
    LayerChanges changes = {0};
    size_t most = 8 + wanted->entries.count / ENTRIES_PER_CHANGE;
    for (;;) {
        skip_common_lines(&old, &new);
        if (old.line == old.end && new.line == new.end)
            break;
        int order = compare_lines(&old, &new);
        if (order == 0 && (*old.line == LINE_FOLDER || *new.line == LINE_FOLDER))
            return false;
        if (order < 0)
            strings_add(arena, &changes.stale, old.line + 1);
        else
            LIST_ADD(arena, &changes.added, inputs_at_or_beneath(&wanted->entries, new.line + 1));
        if (changes.added.count + changes.stale.count > most)
            return false;
        if (order <= 0)
            manifest_skip_line(&old);
        if (order >= 0)
            manifest_skip_line(&new);
    }
    *out = changes;
    return is_cheap_to_add(wanted, &changes.added);
}
