#include "forest/shared/overlay.h"

#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/folder.h"
#include "base/path.h"
#include "forest/order.h"
#include "forest/shared/cache.h"
#include "forest/shared/cache_place.h"
#include "forest/shared/data_roots.h"
#include "forest/shared/stub.h"

struct Overlay {
    Arena *arena;
    const Plan *plan;
    const SandboxFolder *sandbox;
    Cache cache;
    CachedLayer *layers;
    size_t layer_count;
    Strings data_roots;
    Inputs own;
    Strings whiteouts; /* what the layers have and the action must not see */
    Table written;     /* the outputs, and every folder on the way to a work folder */
};

/* The numbers in Overlay.written. */
enum {
    ON_THE_WAY = 1,
    OUTPUT
};

static void index_written(Overlay *overlay)
{
    Arena *arena = overlay->arena;
    const Plan *plan = overlay->plan;
    FOR_EACH (const char *folder, plan->work_folders)
        for (const char *path = folder; *path; path = path_parent(arena, path))
            table_insert(arena, &overlay->written, path, NULL)->number = ON_THE_WAY;
    FOR_EACH_OF (const Output *output, plan->action, outputs)
        table_insert(arena, &overlay->written, output->path, NULL)->number = OUTPUT;
}

/*
 * The path to white out so that `stale` disappears, along with any folders that only it needed.
 * NULL if that would also hide something that is wanted, or leave a whiteout among the outputs.
 */
static const char *find_whiteout(const Overlay *overlay, const char *stale)
{
    for (const char *end = stale; *end;) {
        end = strchrnul(end + 1, '/');
        const char *path = arena_bytes(overlay->arena, stale, end - stale);
        const Input *wanted = inputs_at_or_beneath(&overlay->plan->entries, path);
        const TableEntry *written = table_find(&overlay->written, path);
        if (!wanted && !written)
            return path;
        if ((wanted && !wanted->directory && string_equal(wanted->path, path)) ||
            (written && written->number == OUTPUT))
            break;
    }
    return NULL;
}

static bool adopt_changes(Overlay *overlay, const LayerChanges *changes)
{
    Arena *arena = overlay->arena;
    size_t before = overlay->whiteouts.count;
    for (size_t i = 0; i < changes->stale.count; i++) {
        const char *path = find_whiteout(overlay, changes->stale.items[i]);
        if (!path) {
            overlay->whiteouts.count = before;
            return false;
        }
        strings_add(arena, &overlay->whiteouts, path);
    }
    for (size_t i = 0; i < changes->added.count; i++)
        inputs_add(arena, &overlay->own, changes->added.items[i]);
    return true;
}

static bool find_similar(Overlay *overlay, const Layer *layer, CachedLayer *out, size_t *added)
{
    LayerChanges changes;
    if (!cache_find_similar(&overlay->cache, layer, out))
        return false;
    if (!layer_compare(overlay->arena, layer, &out->manifest, &changes) ||
        !adopt_changes(overlay, &changes)) {
        fd_close(&out->lease);
        return false;
    }
    *added = changes.added.count;
    return true;
}

static int add_layer(Overlay *overlay, const Layer *layer, Presentation *presentation, Error *error)
{
    CachedLayer cached;
    size_t added = 0;
    if (cache_find(&overlay->cache, layer, &cached) ||
        find_similar(overlay, layer, &cached, &added))
        presentation->reused_entries += layer->entries.count - added;
    else if (cache_build(&overlay->cache, overlay->plan->action->exec_root, layer, &cached, error) <
             0)
        return -1;
    ARENA_PUSH(overlay->arena, overlay->layers, overlay->layer_count, cached);
    FIELD_ADD(overlay->arena, presentation, shared_folders, layer->folder);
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

static int divide(Overlay *overlay, Planting planting, Division *out, Error *error)
{
    Arena *arena = overlay->arena;
    const Cache *cache = &overlay->cache;
    const Inputs *entries = &overlay->plan->entries;
    DivisionOptions options = {
        .planting = planting,
        .exec_root = overlay->plan->action->exec_root,
        .epoch = cache_place_epoch(arena, cache->fd, error),
    };
    if (!options.epoch)
        return -1;
    if (planting == PLANT_STUBS &&
        (stub_probe(arena, cache->fd, cache->path, &options.single, error) < 0 ||
         data_roots_assign(arena, entries, cache->path, &overlay->data_roots, error) < 0))
        return -1;
    *out = layer_divide(arena, entries, &options);
    return 0;
}

static int provide_layers(Overlay *overlay, Planting planting, Presentation *presentation,
                          Error *error)
{
    Division division;
    if (divide(overlay, planting, &division, error) < 0)
        return -1;
    overlay->own = division.own;
    index_written(overlay);
    FOR_EACH_IN (const Layer *layer, division.layers, division.count)
        if (add_layer(overlay, layer, presentation, error) < 0)
            return -1;
    strings_sort_unique(&overlay->whiteouts);
    return 0;
}

int overlay_plan(Arena *arena, const Plan *plan, const OverlayOptions *options,
                 Presentation *presentation, Overlay **out, Error *error)
{
    Overlay *overlay = ARENA_NEW(arena, Overlay);
    *overlay = (Overlay){.arena = arena, .plan = plan, .sandbox = options->sandbox};
    if (check_upper(options->sandbox, error) < 0)
        return -1;
    const char *place =
        cache_place_choose(arena, plan->action, options->planting, plan->entries.count, error);
    if (!place || cache_open(arena, place, options->memo, &overlay->cache, error) < 0)
        return -1;
    int result = provide_layers(overlay, options->planting, presentation, error);
    if (result == 0 && overlay->layer_count)
        *out = overlay;
    else
        overlay_release(overlay);
    return result;
}

const Inputs *overlay_own_entries(const Overlay *overlay)
{
    return &overlay->own;
}

/* A whiteout is a character device 0:0, the one device that anybody may make. */
int overlay_prepare(const Overlay *overlay, int root, Error *error)
{
    FOR_EACH (const char *path, overlay->whiteouts) {
        SCOPED_FD int folder = folder_make_beneath(root, path_parent(overlay->arena, path), error);
        if (folder < 0)
            return -1;
        if (mknodat(folder, path_name(path), S_IFCHR, 0) < 0)
            return error_errno(error, "make a whiteout for %s", path);
    }
    if (mkdirat(overlay->sandbox->fd, OVERLAY_WORK_FOLDER, 0700) < 0)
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
int overlay_mount(const Overlay *overlay, const char *exec_root, Error *error)
{
    Text options = text_new(overlay->arena);
    text_add(&options, "userxattr,volatile,xino=off,lowerdir=");
    for (size_t i = 0; i < overlay->layer_count; i++)
        text_printf(&options, "%s%s/tree", i ? ":" : "", overlay->layers[i].name);
    FOR_EACH (const char *root, overlay->data_roots)
        add_escaped(&options, "::", root);
    add_escaped(&options, ",upperdir=", exec_root);
    add_escaped(&options, ",workdir=",
                path_join(overlay->arena, overlay->sandbox->path, OVERLAY_WORK_FOLDER));
    if (options.length >= (size_t)getpagesize())
        return error_set(error, ENAMETOOLONG, "the sandbox's path is too long for an overlay");
    if (chdir(overlay->cache.path) < 0 ||
        mount("spinney", exec_root, "overlay", 0, options.bytes) < 0)
        return error_errno(error, "mount an overlay on %s", exec_root);
    return 0;
}

int overlay_confirm(const Overlay *overlay, const Table *visited, Error *error)
{
    FOR_EACH_IN (const CachedLayer *layer, overlay->layers, overlay->layer_count)
        if (!cache_confirm(&overlay->cache, layer, visited))
            return error_set(error, EIO,
                             "the cache %s was changed or removed while in use, so the "
                             "action may have missed inputs; run it again",
                             overlay->cache.path);
    return 0;
}

void overlay_release(Overlay *overlay)
{
    if (!overlay)
        return;
    FOR_EACH_IN (CachedLayer *layer, overlay->layers, overlay->layer_count)
        fd_close(&layer->lease);
    cache_close(&overlay->cache);
}
