#include "forest/staging.h"

#include <sys/stat.h>

#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "proto/access.h"

enum {
    FEWEST_FOR_MEMO = 256,
    /* What the next action does not need of a spare, it has to remove before it starts. */
    MOST_IN_SPARE = 255,
};

#define STAGE(name) CONFINEMENT__STAGE__##name

static const StagingMeans means_for[] = {
    [STAGE(AUTO)] = {PRESENTATION__METHOD__SHARED, PLANT_LINKS, &means_for[STAGE(SYMLINK)]},
    [STAGE(SYMLINK)] = {PRESENTATION__METHOD__SYMLINK, PLANT_LINKS, NULL},
    [STAGE(FILES)] = {PRESENTATION__METHOD__FILES, PLANT_STUBS, &means_for[STAGE(CACHED_COPY)]},
    [STAGE(CACHED_COPY)] = {PRESENTATION__METHOD__CACHED_COPIES, PLANT_COPIES,
                            &means_for[STAGE(COPY)]},
    [STAGE(COPY)] = {PRESENTATION__METHOD__COPY, PLANT_COPIES, NULL},
};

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
    overlay_release(&forest->overlay);
    while (forest->means->fallback)
        forest->means = forest->means->fallback;
    forest->own = forest->plan.entries;
}

static int try_means(Forest *forest, Error *error)
{
    if (forest->means->fallback && overlay_plan(forest, error) < 0)
        return -1;
    bool layered = forest->overlay.layers.count > 0;
    if (!layered)
        skip_sharing(forest);
    forest->presentation->method = forest->means->method;
    if (forest->recycles && spare_take(forest, error) < 0)
        return -1;

    /* An overlay follows no stub in its upper layer. */
    Planting planting = forest->means->planting == PLANT_LINKS ? PLANT_LINKS : PLANT_COPIES;
    SCOPED_FD int root = folder_make_beneath(forest->sandbox->fd, forest->place, error);
    if (root < 0 || plant_entries(forest->arena, root, forest->plan.action->exec_root, &forest->own,
                                  planting, error) < 0)
        return -1;
    FOR_EACH (const char *work_folder, forest->plan.work_folders) {
        SCOPED_FD int folder = folder_make_beneath(root, work_folder, error);
        if (folder < 0)
            return -1;
    }
    return layered ? overlay_prepare(forest, root, error) : 0;
}

static int stage(Forest *forest, Error *error)
{
    /* What is cached must not depend on the umask of whoever came first. */
    mode_t mask = umask(022);
    int result = try_means(forest, error);
    umask(mask);
    return result < 0 && forest->means->fallback ? forest_restage(forest, error) : result;
}

int forest_restage(Forest *forest, Error *error)
{
    note_reason(forest, error->message);
    overlay_release(&forest->overlay);
    forest->presentation->reused_entries = 0;
    forest->presentation->n_shared_folders = 0;
    forest->means = forest->means->fallback;
    if (folder_remove(forest->arena, forest->sandbox->fd, OVERLAY_WORK_FOLDER, error) < 0 ||
        folder_remove(forest->arena, forest->sandbox->fd, BAZEL_EXEC_ROOTS, error) < 0)
        return -1;
    return stage(forest, error);
}

/* False if layers cannot be had, or would cost more than they save. */
static bool may_share(Forest *forest, const ForestOptions *options)
{
    if (!forest->means->fallback ||
        !layer_is_worthwhile(&forest->plan.entries, forest->means->planting))
        return false;
    if (options->without_mounts)
        note_reason(forest, "an overlay needs a mount namespace");
    else if (forest->sandbox->keep)
        note_reason(forest, "a sandbox that is kept must hold all of its inputs");
    return !options->without_mounts && !forest->sandbox->keep;
}

Forest *forest_stage(Arena *arena, const Plan *plan, const SandboxFolder *sandbox,
                     const ForestOptions *options, Presentation *presentation, Error *error)
{
    const char *name = path_name(plan->action->exec_root);
    const StagingMeans *means = &means_for[options->stage];
    Forest *forest = ARENA_NEW(arena, Forest);
    *forest = (Forest){
        .arena = arena,
        .plan = *plan,
        .sandbox = sandbox,
        .place = path_join(arena, BAZEL_EXEC_ROOTS, *name ? name : "_main"),
        .presentation = presentation,
        .means = means,
        .overlay = OVERLAY_NONE,
        .memo = means->fallback && plan->entries.count >= FEWEST_FOR_MEMO ? options->memo : NULL,
    };
    if (means->planting != PLANT_LINKS &&
        sources_inspect(arena, plan, &options->changes, forest->memo, &forest->plan.entries,
                        error) < 0)
        return NULL;
    if (!may_share(forest, options)) {
        skip_sharing(forest);
        forest->recycles = options->reuse && options->stage == STAGE(AUTO) && !sandbox->keep &&
                           plan->entries.count <= MOST_IN_SPARE;
    }
    return stage(forest, error) < 0 ? NULL : forest;
}

const char *forest_path(const Forest *forest)
{
    return path_join(forest->arena, forest->sandbox->path, forest->place);
}

static Inputs entries_used(const Forest *forest, const Trace *trace)
{
    if (trace->n_gaps)
        return forest->plan.entries;
    Inputs used = {0};
    Table seen = {0};
    FOR_EACH_OF (const Access *access, trace, accesses) {
        const char *path = path_beneath(access_path(access), forest->presentation->exec_root);
        Input *entry = path ? inputs_at(&forest->plan.entries, path) : NULL;
        if (entry && table_add(forest->arena, &seen, path))
            LIST_ADD(forest->arena, &used, entry);
    }
    return used;
}

int forest_confirm(const Forest *forest, const Trace *trace, Error *error)
{
    if (forest->overlay.layers.count && overlay_confirm(forest, trace, error) < 0)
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

void forest_release(Forest *forest)
{
    if (forest)
        overlay_release(&forest->overlay);
}
