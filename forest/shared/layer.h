/*
 * A layer is a large part of a forest that is built once and then shared. This divides a plan into
 * layers, describes each in a manifest, and compares manifests. It touches no file.
 */
#pragma once

#include <stdint.h>

#include "base/text.h"
#include "forest/plan.h"

enum {
    SKETCH_SIZE = 8
};

typedef struct {
    const char *folder; /* the exec path beneath which all of its entries lie */
    Inputs entries;
    /* The shared execroot, then a kind, a path and an origin for each entry. */
    Text manifest;
    /* Layers with nearly the same entries have nearly the same sketch. */
    uint16_t sketch[SKETCH_SIZE];
    uint64_t kib; /* about how much memory it takes on a tmpfs */
} Layer;

typedef struct {
    Layer *layers;
    size_t count;
    Inputs own; /* entries that are in no layer */
} Division;

Division layer_divide(Arena *arena, const Plan *plan);

/* What turns a layer that exists into the one that is wanted. */
typedef struct {
    Inputs added;  /* entries that it lacks, or has with another origin */
    Strings stale; /* paths that it has and should not */
} LayerChanges;

/* False if `manifest` is damaged, or so different that a new layer would be cheaper. */
bool layer_compare(Arena *arena, const Layer *wanted, const Text *manifest, LayerChanges *out);
