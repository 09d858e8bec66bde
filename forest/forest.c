#include "forest/forest.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "forest/plant.h"
#include "forest/shared/cache.h"
#include "forest/shared/overlay.h"

struct Forest {
    Arena *arena;
    const Plan *plan;
    const SandboxFolder *sandbox;
    const char *place; /* the execroot, within the sandbox */
    Presentation *presentation;
    Overlay *overlay; /* NULL for a plain forest */
};

static int plant_own_part(const Forest *forest, Error *error)
{
    const Plan *plan = forest->plan;
    SCOPED_FD int root = folder_make_beneath(forest->sandbox->fd, forest->place, error);
    if (root < 0)
        return -1;
    const Inputs *entries = forest->overlay ? overlay_own_entries(forest->overlay) : &plan->entries;
    bool as_copies = forest->presentation->method == PRESENTATION__METHOD__COPY;
    if (plant_entries(forest->arena, root, plan->action->exec_root, entries, as_copies, error) < 0)
        return -1;
    for (size_t i = 0; i < plan->work_folders.count; i++) {
        SCOPED_FD int folder = folder_make_beneath(root, plan->work_folders.items[i], error);
        if (folder < 0)
            return -1;
    }
    return forest->overlay ? overlay_prepare(forest->overlay, forest->sandbox, root, error) : 0;
}

static void use_plain_forest(Forest *forest, const char *reason)
{
    Presentation *presentation = forest->presentation;
    overlay_release(forest->overlay);
    forest->overlay = NULL;
    presentation->method = PRESENTATION__METHOD__SYMLINK;
    presentation->reason = arena_string(forest->arena, reason);
    presentation->reused_entries = presentation->n_shared_folders = 0;
}

static int stage(Forest *forest, bool may_share, Error *error)
{
    Error obstacle;
    if (may_share && overlay_plan(forest->arena, forest->plan, forest->sandbox,
                                  forest->presentation, &forest->overlay, &obstacle) < 0)
        use_plain_forest(forest, obstacle.message);
    if (plant_own_part(forest, error) == 0)
        return 0;
    return forest->overlay ? forest_restage(forest, error->message, error) : -1;
}

Forest *forest_stage(Arena *arena, const Plan *plan, const SandboxFolder *sandbox,
                     Confinement__Stage how, Presentation *presentation, Error *error)
{
    const char *name = path_name(plan->action->exec_root);
    Forest *forest = ARENA_NEW(arena, Forest);
    *forest = (Forest){arena,        plan,
                       sandbox,      path_join(arena, BAZEL_EXEC_ROOTS, *name ? name : "_main"),
                       presentation, NULL};
    presentation->method = how == CONFINEMENT__STAGE__COPY ? PRESENTATION__METHOD__COPY
                                                           : PRESENTATION__METHOD__SYMLINK;
    presentation->exec_root = path_join(arena, sandbox->path, forest->place);
    presentation->entries = plan->entries.count;
    presentation->members = plan->members.items;
    presentation->n_members = plan->members.count;

    /* What is cached must not depend on the umask of whoever came first. */
    mode_t mask = umask(022);
    int result = stage(forest, how == CONFINEMENT__STAGE__AUTO && !sandbox->keep, error);
    umask(mask);
    return result < 0 ? NULL : forest;
}

int forest_mount(const Forest *forest, Error *error)
{
    if (!forest->overlay)
        return 0;
    return overlay_mount(forest->overlay, forest->sandbox, forest->presentation->exec_root, error);
}

int forest_restage(Forest *forest, const char *reason, Error *error)
{
    use_plain_forest(forest, reason);
    if (folder_remove(forest->arena, forest->sandbox->fd, BAZEL_EXEC_ROOTS, error) < 0)
        return -1;
    return plant_own_part(forest, error);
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
    return cache_folders(arena);
}
