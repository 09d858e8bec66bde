/*
 * A forest as an overlay mount. Cached layers lie below. Above them, on disk, are the action's
 * own entries and all that it writes, so outputs are still renamed into place.
 */
#pragma once

#include "base/memo.h"
#include "base/table.h"
#include "forest/plan.h"
#include "forest/plant.h"
#include "forest/sandbox_folder.h"
#include "proto/record.pb-c.h"

/* In the sandbox's folder, beside the execroot. */
#define OVERLAY_WORK_FOLDER "work"

typedef struct Overlay Overlay;

typedef struct {
    Planting planting;
    const SandboxFolder *sandbox;
    const Memo *memo; /* or NULL */
} OverlayOptions;

/*
 * Finds or builds the plan's layers and notes them in `presentation`. *out stays NULL if the plan
 * has none. An error says why sharing is not possible here.
 */
int overlay_plan(Arena *arena, const Plan *plan, const OverlayOptions *options,
                 Presentation *presentation, Overlay **out, Error *error);

/* The entries that the caller plants in the execroot before calling overlay_prepare. */
const Inputs *overlay_own_entries(const Overlay *overlay);
int overlay_prepare(const Overlay *overlay, int root, Error *error);

/* Mounts it over the execroot, in the caller's mount namespace. Changes the working directory. */
int overlay_mount(const Overlay *overlay, const char *exec_root, Error *error);

/* Fails if a layer is damaged. `visited` is as for cache_confirm. */
int overlay_confirm(const Overlay *overlay, const Table *visited, Error *error);

/* Takes NULL. */
void overlay_release(Overlay *overlay);
