/* The inside of a Forest, for forest.c and its two ways to plant less: an overlay, and a spare. */
#pragma once

#include "forest/forest.h"
#include "forest/shared/cache.h"

/* In the sandbox's folder, beside the execroot. */
#define OVERLAY_WORK_FOLDER "work"

typedef struct StagingMeans {
    Presentation__Method method;
    Planting planting;
    /* Only an overlay of cached layers has this: the means to try if it fails. */
    const struct StagingMeans *fallback;
} StagingMeans;

/* A plain forest has no layers. */
typedef struct {
    Cache cache;
    LIST(CachedLayer) layers;
    Strings data_roots;
    Strings whiteouts; /* what the layers have and the action must not see */
    Table written;     /* the outputs, and every folder on the way to a work folder */
} Overlay;

#define OVERLAY_NONE ((Overlay){.cache = {.fd = -1}})

struct Forest {
    Arena *arena;
    Plan plan;  /* for real files, with the entries of sources_inspect */
    Inputs own; /* those of its entries that are planted in the execroot itself */
    const SandboxFolder *sandbox;
    const char *place; /* the execroot, within the sandbox */
    Presentation *presentation;
    const StagingMeans *means;
    Overlay overlay;
    const Memo *memo; /* the build's, if the forest is large enough to use it */
    bool recycles;    /* it starts from a spare, and may become one */
};

/*
 * Finds or builds the plan's layers, if it has any, notes them in the presentation, and leaves the
 * other entries in `own`. An error says why sharing is not possible here.
 */
int overlay_plan(Forest *forest, Error *error);

/* Completes the upper layer, `root`, once `own` has been planted there. */
int overlay_prepare(const Forest *forest, int root, Error *error);

/* Fails if a layer is damaged where `trace` shows it in use. */
int overlay_confirm(const Forest *forest, const Trace *trace, Error *error);
void overlay_release(Overlay *overlay);

/* Moves a spare into the sandbox, if one is at hand, and leaves in `own` what that lacks. */
int spare_take(Forest *forest, Error *error);
