/*
 * A layer is a large part of a forest that is built once and then shared. This divides a plan into
 * layers, describes each in a manifest, and compares manifests. It touches no file.
 */
#pragma once

#include "base/text.h"
#include "forest/plant.h"
#include "forest/sources.h"

/*
 * A manifest says what a layer holds. It starts with a header and a NUL. Each line is then a kind,
 * a path and a NUL, and perhaps an origin: ORIGIN_MARK, some text and a NUL. So after any NUL, a
 * byte that is not the mark starts a line. The lines are in path_compare's order.
 */
#define ORIGIN_MARK '>'

typedef enum {
    LINE_FOLDER = 'd',
    LINE_EMPTY_FILE = 'f',
    LINE_SYMLINK = 'l', /* its origin is the target */
    LINE_SOURCE = 's',  /* a link to its source, which is the origin if it is not the path */
    LINE_FILE = 'r',    /* a stub or a copy; its origin is a hash of its source's state */
} LineKind;

/* The rest of a manifest, from the start of a line. A NUL follows its end. */
typedef struct {
    const char *line, *end;
} ManifestCursor;

static inline ManifestCursor manifest_lines(const Text *manifest)
{
    return (ManifestCursor){manifest->bytes + strlen(manifest->bytes) + 1,
                            manifest->bytes + manifest->length};
}

static inline void manifest_skip_line(ManifestCursor *cursor)
{
    do
        cursor->line += strlen(cursor->line) + 1;
    while (cursor->line < cursor->end && *cursor->line == ORIGIN_MARK);
}

enum {
    SKETCH_SIZE = 8
};

typedef struct {
    const char *folder; /* the exec path beneath which all of its entries lie */
    Inputs entries;
    Planting planting;
    Text manifest;
    /* Layers with nearly the same entries have nearly the same sketch. */
    uint16_t sketch[SKETCH_SIZE];
    uint64_t kib; /* about how much room it takes */
} Layer;

typedef struct {
    LIST(Layer) layers;
    Inputs own; /* entries that are in no layer */
} Division;

typedef struct {
    Planting planting;
    const char *exec_root; /* the shared one */
    const char *epoch;     /* a layer of another epoch is never used */
    bool single;           /* make at most one layer */
} DivisionOptions;

/* Whether there is enough to stage for a layer to be of use. */
bool layer_is_worthwhile(const Inputs *entries, Planting planting);

Division layer_divide(Arena *arena, const Inputs *entries, const DivisionOptions *options);

/* What turns a layer that exists into the one that is wanted. */
typedef struct {
    Inputs added;  /* entries that it lacks, or has with another origin */
    Strings stale; /* paths that it has and should not */
} LayerChanges;

/* False if `manifest` is so different that a new layer would be cheaper. */
bool layer_compare(Arena *arena, const Layer *wanted, const Text *manifest, LayerChanges *out);
