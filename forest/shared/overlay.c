/*
 * A forest as an overlay mount. Cached layers lie below. Above them, on disk, are the action's
 * own entries and all that it writes, so outputs are still renamed into place.
 */
#include "forest/staging.h"

#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#include "base/folder.h"
#include "base/path.h"
#include "forest/shared/stub.h"

/* The numbers in Overlay.written. */
enum {
    ON_THE_WAY = 1,
    OUTPUT
};

static void index_written(Arena *arena, const Plan *plan, Table *written)
{
    FOR_EACH (const char *folder, plan->work_folders)
        for (const char *path = folder; *path; path = path_parent(arena, path))
            table_insert(arena, written, path, NULL)->number = ON_THE_WAY;
    FOR_EACH_OF (const Output *output, plan->action, outputs)
        table_insert(arena, written, output->path, NULL)->number = OUTPUT;
}

/*
 * The path to white out so that `stale` disappears, along with any folders that only it needed.
 * NULL if that would also hide something that is wanted, or leave a whiteout among the outputs.
 */
static const char *find_whiteout(const Forest *forest, const char *stale)
{
    for (const char *end = stale; *end;) {
        end = strchrnul(end + 1, '/');
        const char *path = arena_bytes(forest->arena, stale, end - stale);
        const Input *wanted = inputs_at_or_beneath(&forest->plan.entries, path);
        const TableEntry *written = table_find(&forest->overlay.written, path);
        if (!wanted && !written)
            return path;
        if ((wanted && !wanted->directory && string_equal(wanted->path, path)) ||
            (written && written->number == OUTPUT))
            break;
    }
    return NULL;
}

/* Lets a similar layer serve, with its differences above it. False if that cannot be done. */
static bool make_do_with(Forest *forest, const Layer *wanted, const CachedLayer *similar)
{
    LayerChanges changes;
    if (!layer_compare(forest->arena, wanted, &similar->manifest, &changes))
        return false;
    Strings whiteouts = forest->overlay.whiteouts;
    FOR_EACH (const char *stale, changes.stale) {
        const char *path = find_whiteout(forest, stale);
        if (!path)
            return false;
        strings_add(forest->arena, &whiteouts, path);
    }
    forest->overlay.whiteouts = whiteouts;
    FOR_EACH (Input *added, changes.added)
        LIST_ADD(forest->arena, &forest->own, added);
    forest->presentation->reused_entries -= changes.added.count;
    return true;
}

static int add_layer(Forest *forest, const Layer *layer, Error *error)
{
    Cache *cache = &forest->overlay.cache;
    CachedLayer cached;
    if (cache_find(cache, layer, &cached) ||
        (cache_find_similar(cache, layer, &cached) && make_do_with(forest, layer, &cached))) {
        forest->presentation->reused_entries += layer->entries.count;
    } else {
        fd_close(&cached.lease);
        if (cache_build(cache, forest->plan.action->exec_root, layer, &cached, error) < 0)
            return -1;
    }
    LIST_ADD(forest->arena, &forest->overlay.layers, cached);
    FIELD_ADD(forest->arena, forest->presentation, shared_folders, layer->folder);
    return 0;
}

/* The mount would fail anyway, but only after a layer had been built for nothing. */
static int check_upper(const SandboxFolder *sandbox, Error *error)
{
    struct statfs kind;
    if (fstatfs(sandbox->fd, &kind) == 0 &&
        (kind.f_type == OVERLAYFS_SUPER_MAGIC || kind.f_type == NFS_SUPER_MAGIC))
        return error_set(error, EINVAL, "the sandbox base is on %s, which cannot hold an overlay",
                         kind.f_type == NFS_SUPER_MAGIC ? "NFS" : "overlayfs");
    return 0;
}

int overlay_plan(Forest *forest, Error *error)
{
    Arena *arena = forest->arena;
    const Plan *plan = &forest->plan;
    Overlay *overlay = &forest->overlay;
    Cache *cache = &overlay->cache;
    Planting planting = forest->means->planting;
    if (check_upper(forest->sandbox, error) < 0 ||
        cache_open(arena, plan, planting, forest->memo, cache, error) < 0)
        return -1;
    DivisionOptions options = {planting, plan->action->exec_root, cache->epoch, false};
    if (planting == PLANT_STUBS &&
        (stub_probe(arena, cache->fd, cache->path, &options.single, error) < 0 ||
         data_roots_assign(arena, &plan->entries, cache->path, &overlay->data_roots, error) < 0))
        return -1;

    Division division = layer_divide(arena, &plan->entries, &options);
    forest->own = division.own;
    index_written(arena, plan, &overlay->written);
    FOR_EACH (const Layer *layer, division.layers)
        if (add_layer(forest, layer, error) < 0)
            return -1;
    strings_sort_unique(&overlay->whiteouts);
    return 0;
}

/* A whiteout is a character device 0:0, the one device that anybody may make. */
int overlay_prepare(const Forest *forest, int root, Error *error)
{
    FOR_EACH (const char *path, forest->overlay.whiteouts) {
        SCOPED_FD int folder = folder_make_beneath(root, path_parent(forest->arena, path), error);
        if (folder < 0)
            return -1;
        if (mknodat(folder, path_name(path), S_IFCHR, 0) < 0)
            return error_errno(error, "make a whiteout for %s", path);
    }
    if (mkdirat(forest->sandbox->fd, OVERLAY_WORK_FOLDER, 0700) < 0)
        return error_errno(error, "make the overlay's folder");
    return 0;
}

static void add_escaped(Text *options, const char *before, const char *path)
{
    text_add(options, before);
    for (; *path; path++)
        text_printf(options, "%s%c", strchr("\\,:", *path) ? "\\" : "", *path);
}

/*
 * The layers are named from the cache's folder, since all options must fit in one page. Without
 * "volatile", unmounting would sync the whole file system that the sandbox is on.
 *
 * "xino" would give every entry the same st_dev, but inode numbers above 2^63. In JavaScript those
 * round to the same number, and Node's realpath then takes one link for another.
 */
int forest_mount(const Forest *forest, Error *error)
{
    const Overlay *overlay = &forest->overlay;
    if (!overlay->layers.count)
        return 0;
    const char *exec_root = forest_path(forest);
    Text options = text_new(forest->arena);
    text_add(&options, "userxattr,volatile,xino=off,lowerdir=");
    for (size_t i = 0; i < overlay->layers.count; i++)
        text_printf(&options, "%s%s/tree", i ? ":" : "", overlay->layers.items[i].name);
    FOR_EACH (const char *root, overlay->data_roots)
        add_escaped(&options, "::", root);
    add_escaped(&options, ",upperdir=", exec_root);
    add_escaped(&options,
                ",workdir=", path_join(forest->arena, forest->sandbox->path, OVERLAY_WORK_FOLDER));
    if (options.length >= (size_t)getpagesize())
        return error_set(error, ENAMETOOLONG, "the sandbox's path is too long for an overlay");
    if (chdir(overlay->cache.path) < 0 ||
        mount("spinney", exec_root, "overlay", 0, options.bytes) < 0)
        return error_errno(error, "mount an overlay on %s", exec_root);
    return 0;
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
int overlay_confirm(const Forest *forest, const Trace *trace, Error *error)
{
    Table visited = {0};
    table_add(forest->arena, &visited, "");
    for (size_t i = 0; !trace->n_gaps && i < trace->n_accesses; i++) {
        add_visited(forest, &visited, trace->accesses[i]->requested);
        add_visited(forest, &visited, trace->accesses[i]->resolved);
    }
    FOR_EACH (const CachedLayer *layer, forest->overlay.layers)
        if (!cache_confirm(&forest->overlay.cache, layer, trace->n_gaps ? NULL : &visited))
            return error_set(error, EIO,
                             "the cache %s was changed or removed while in use, so the "
                             "action may have missed inputs; run it again",
                             forest->overlay.cache.path);
    return 0;
}

void overlay_release(Overlay *overlay)
{
    FOR_EACH (CachedLayer *layer, overlay->layers)
        fd_close(&layer->lease);
    cache_close(&overlay->cache);
    *overlay = OVERLAY_NONE;
}
