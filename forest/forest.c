#include "forest/forest.h"

#include <sys/stat.h>

#include "base/folder.h"
#include "base/path.h"
#include "base/table.h"
#include "bazel/names/exec_root.h"
#include "forest/order.h"
#include "forest/shared/cache_place.h"
#include "forest/shared/layer.h"
#include "forest/shared/overlay.h"
#include "forest/spare.h"
#include "proto/access.h"

enum {
    FEWEST_FOR_MEMO = 256,
    /* What the next action does not need of a spare, it has to remove before it starts. */
    MOST_IN_SPARE = 255,
};

/* One way of staging. */
typedef struct {
    Presentation__Method method;
    Planting planting;
    bool shared; /* it is an overlay of cached layers; if it fails, the next row is tried */
} StagingMeans;

enum {
    SHARED_LINKS,
    PLAIN_LINKS,
    SHARED_STUBS,
    SHARED_COPIES,
    PLAIN_COPIES,
};

static const StagingMeans all_means[] = {
    [SHARED_LINKS] = {PRESENTATION__METHOD__SHARED, PLANT_LINKS, true},
    [PLAIN_LINKS] = {PRESENTATION__METHOD__SYMLINK, PLANT_LINKS, false},
    [SHARED_STUBS] = {PRESENTATION__METHOD__FILES, PLANT_STUBS, true},
    [SHARED_COPIES] = {PRESENTATION__METHOD__CACHED_COPIES, PLANT_COPIES, true},
    [PLAIN_COPIES] = {PRESENTATION__METHOD__COPY, PLANT_COPIES, false},
};

struct Forest {
    Arena *arena;
    Plan plan; /* for real files, with the entries of sources_inspect */
    const SandboxFolder *sandbox;
    const char *place; /* the execroot, within the sandbox */
    Presentation *presentation;
    const StagingMeans *means;
    Overlay *overlay; /* NULL for a plain forest */
    const Memo *memo; /* the build's, if the forest is large enough to use it */
    bool recycles;    /* it starts from a spare, and may become one */
};

static const StagingMeans *first_means(Confinement__Stage stage)
{
    switch (stage) {
    case CONFINEMENT__STAGE__AUTO:
        return &all_means[SHARED_LINKS];
    case CONFINEMENT__STAGE__FILES:
        return &all_means[SHARED_STUBS];
    case CONFINEMENT__STAGE__CACHED_COPY:
        return &all_means[SHARED_COPIES];
    case CONFINEMENT__STAGE__COPY:
        return &all_means[PLAIN_COPIES];
    default:
        return &all_means[PLAIN_LINKS];
    }
}

static void note_reason(Forest *forest, const char *reason)
{
    Presentation *presentation = forest->presentation;
    if (!*presentation->reason)
        presentation->reason = arena_string(forest->arena, reason);
    else if (!strstr(presentation->reason, reason))
        presentation->reason = arena_printf(forest->arena, "%s; %s", presentation->reason, reason);
}

static void skip_sharing(Forest *forest)
{
    while (forest->means->shared)
        forest->means++;
}

static int plant_own_part(const Forest *forest, Error *error)
{
    const Plan *plan = &forest->plan;
    Inputs entries = forest->overlay ? *overlay_own_entries(forest->overlay) : plan->entries;
    if (forest->recycles) {
        if (spare_take(forest->arena, plan, forest->sandbox, forest->place, &entries, error) < 0)
            return -1;
        forest->presentation->reused_entries = plan->entries.count - entries.count;
    }
    SCOPED_FD int root = folder_make_beneath(forest->sandbox->fd, forest->place, error);
    if (root < 0)
        return -1;
    /* An overlay follows no stub in its upper layer. */
    Planting planting = forest->means->planting == PLANT_LINKS ? PLANT_LINKS : PLANT_COPIES;
    if (plant_entries(forest->arena, root, plan->action->exec_root, &entries, planting, error) < 0)
        return -1;
    FOR_EACH (const char *work_folder, plan->work_folders) {
        SCOPED_FD int folder = folder_make_beneath(root, work_folder, error);
        if (folder < 0)
            return -1;
    }
    return forest->overlay ? overlay_prepare(forest->overlay, root, error) : 0;
}

static int try_means(Forest *forest, Error *error)
{
    OverlayOptions options = {forest->means->planting, forest->sandbox, forest->memo};
    if (forest->means->shared && overlay_plan(forest->arena, &forest->plan, &options,
                                              forest->presentation, &forest->overlay, error) < 0)
        return -1;
    if (!forest->overlay)
        skip_sharing(forest);
    forest->presentation->method = forest->means->method;
    return plant_own_part(forest, error);
}

/* Undoes a shared means that failed, and turns to the next. */
static int give_up_means(Forest *forest, const char *reason, Error *error)
{
    note_reason(forest, reason);
    overlay_release(forest->overlay);
    forest->overlay = NULL;
    forest->presentation->reused_entries = 0;
    forest->presentation->n_shared_folders = 0;
    forest->means++;
    if (folder_remove(forest->arena, forest->sandbox->fd, OVERLAY_WORK_FOLDER, error) < 0)
        return -1;
    return folder_remove(forest->arena, forest->sandbox->fd, BAZEL_EXEC_ROOTS, error);
}

static int stage(Forest *forest, Error *error)
{
    /* What is cached must not depend on the umask of whoever came first. */
    mode_t mask = umask(022);
    int result = try_means(forest, error);
    while (result < 0 && forest->means->shared && give_up_means(forest, error->message, error) == 0)
        result = try_means(forest, error);
    umask(mask);
    return result;
}

/* Leaves out the means that cannot be had, or that would cost more than they save. */
static void rule_out_sharing(Forest *forest, const ForestOptions *options)
{
    if (!forest->means->shared)
        return;
    bool worthwhile = layer_is_worthwhile(&forest->plan.entries, forest->means->planting);
    if (worthwhile && options->without_mounts)
        note_reason(forest, "an overlay needs a mount namespace");
    else if (worthwhile && forest->sandbox->keep)
        note_reason(forest, "a sandbox that is kept must hold all of its inputs");
    else if (worthwhile)
        return;
    skip_sharing(forest);
}

static int inspect_sources(Forest *forest, const ForestOptions *options, Error *error)
{
    Plan *plan = &forest->plan;
    if (forest->means->shared && plan->entries.count >= FEWEST_FOR_MEMO)
        forest->memo = options->memo;
    if (forest->means->planting == PLANT_LINKS)
        return 0;
    return sources_inspect(forest->arena, plan, &options->changes, forest->memo, &plan->entries,
                           error);
}

Forest *forest_stage(Arena *arena, const Plan *plan, const SandboxFolder *sandbox,
                     const ForestOptions *options, Presentation *presentation, Error *error)
{
    const char *name = path_name(plan->action->exec_root);
    Forest *forest = ARENA_NEW(arena, Forest);
    *forest = (Forest){
        .arena = arena,
        .plan = *plan,
        .sandbox = sandbox,
        .place = path_join(arena, BAZEL_EXEC_ROOTS, *name ? name : "_main"),
        .presentation = presentation,
        .means = first_means(options->stage),
    };

    presentation->entries = plan->entries.count;
    presentation->members = plan->members.items;
    presentation->n_members = plan->members.count;

    if (inspect_sources(forest, options, error) == 0) {
        rule_out_sharing(forest, options);
        forest->recycles = options->reuse && options->stage == CONFINEMENT__STAGE__AUTO &&
                           !forest->means->shared && !sandbox->keep &&
                           plan->entries.count <= MOST_IN_SPARE;
        if (stage(forest, error) == 0)
            return forest;
    }
    forest_release(forest);
    return NULL;
}

const char *forest_path(const Forest *forest)
{
    return path_join(forest->arena, forest->sandbox->path, forest->place);
}

int forest_mount(const Forest *forest, Error *error)
{
    if (!forest->overlay)
        return 0;
    return overlay_mount(forest->overlay, forest_path(forest), error);
}

int forest_restage(Forest *forest, const char *reason, Error *error)
{
    return give_up_means(forest, reason, error) < 0 ? -1 : stage(forest, error);
}

static Inputs entries_used(const Forest *forest, const Trace *trace)
{
    if (trace->n_gaps)
        return forest->plan.entries;
    Inputs used = {0};
    Table seen = {0};
    FOR_EACH_OF (const Access *access, trace, accesses) {
        const char *path = path_beneath(access_path(access), forest->presentation->exec_root);
        Input *entry = path ? inputs_at_or_beneath(&forest->plan.entries, path) : NULL;
        if (entry && string_equal(entry->path, path) && table_add(forest->arena, &seen, path))
            inputs_add(forest->arena, &used, entry);
    }
    return used;
}

/* Adds a path of the sandbox, if it is in the forest, and the folders above it. */
static void add_visited(const Forest *forest, Table *visited, const char *path)
{
    const char *exec_path = path_beneath(path, forest->presentation->exec_root);
    const char *end = exec_path ? strchr(exec_path, '\0') : NULL;
    for (bool added = true; end && added; end = memrchr(exec_path, '/', end - exec_path))
        table_insert_bytes(forest->arena, visited, exec_path, end - exec_path, &added);
}

/* Many actions share a layer and each uses little of it, so only the folders in use are checked. */
static int confirm_layers(const Forest *forest, const Trace *trace, Error *error)
{
    if (trace->n_gaps)
        return overlay_confirm(forest->overlay, NULL, error);
    Table visited = {0};
    table_add(forest->arena, &visited, "");
    FOR_EACH_OF (const Access *access, trace, accesses) {
        add_visited(forest, &visited, access->requested);
        add_visited(forest, &visited, access->resolved);
    }
    return overlay_confirm(forest->overlay, &visited, error);
}

int forest_confirm(const Forest *forest, const Trace *trace, Error *error)
{
    if (forest->overlay && confirm_layers(forest, trace, error) < 0)
        return -1;
    /* A copy cannot go stale during the action, unless it was made from a stat in the memo. */
    Planting planting = forest->means->planting;
    if (planting == PLANT_LINKS || (planting == PLANT_COPIES && !forest->memo))
        return 0;
    Inputs used = entries_used(forest, trace);
    if (sources_confirm(forest->arena, forest->plan.action->exec_root, &used, error) == 0)
        return 0;
    memo_clear(forest->arena, forest->memo);
    return -1;
}

void forest_put_by(const Forest *forest, const Trace *trace)
{
    if (forest->recycles)
        spare_put(forest->arena, forest->plan.action, forest->sandbox,
                  forest->presentation->exec_root, trace);
}

void forest_release(Forest *forest)
{
    if (!forest)
        return;
    overlay_release(forest->overlay);
    forest->overlay = NULL;
}

Strings forest_private_folders(Arena *arena)
{
    return cache_place_exposed(arena);
}
