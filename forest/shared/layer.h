/*
 * A layer is a large part of a forest that is built once and then shared. This divides a plan into
 * layers, describes each in a manifest, and compares manifests. It touches no file.
 */
#pragma once

#include <stdint.h>

#include "base/string_list.h"
#include "base/text.h"
#include "forest/plant.h"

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
    Layer *layers;
    size_t count;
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
