/* From a Confinement to its mounts. An optional one that cannot be made is left out. */
#include <fcntl.h>

#include "base/file.h"
#include "base/path.h"
#include "forest/shared/cache.h"
#include "spawn/needs.h"
#include "spawn/policy/mount_table.h"

enum {
    MOST_LINKS = 40
};

typedef struct {
    Arena *arena;
    const Launch *launch;
    MountPlan plan;
    Table targets; /* of the mounts so far, but for /tmp and the root */
    Table links;   /* each host path that has been resolved, and its target if it is a link */
} Planner;

static void add(Planner *planner, MountKind kind, const char *source, const char *target,
                bool optional)
{
    LIST_ADD(planner->arena, &planner->plan.list,
             (PlannedMount){kind, source, target, optional, false});
    if (kind != MOUNT_LINK && !path_beneath("/tmp", target))
        table_add(planner->arena, &planner->targets, target);
}

/* Whether the sandbox lacks this host path unless it is planned. */
static bool is_covered(const Planner *planner, const char *path)
{
    return planner->plan.host == CONFINEMENT__HOST__ABSENT ||
           (planner->launch->private_tmp && path_beneath(path, "/tmp"));
}

/* The target of a host's link, or NULL. A link that the sandbox would lack is planned too. */
static const char *follow(Planner *planner, const char *path)
{
    bool is_new;
    TableEntry *known = table_insert(planner->arena, &planner->links, path, &is_new);
    if (!is_new)
        return known->value;
    const char *target = file_read_link(planner->arena, AT_FDCWD, path);
    known->value = (void *)target;
    if (target && is_covered(planner, path))
        add(planner, MOUNT_LINK, target, known->key, false);
    return target;
}

/* Resolves a host path, so that it works in the sandbox as it was spelt: /bin and /usr/bin. */
static const char *resolve(Planner *planner, const char *path)
{
    SCOPED_ARENA Arena scratch = arena_like(planner->arena);
    const char *done = "/";
    for (int links = 0; *path;) {
        const char *end = strchrnul(path, '/');
        const char *name = arena_bytes(&scratch, path, end - path);
        const char *next = path_normalize(&scratch, path_join(&scratch, done, name));
        const char *target = *name && links < MOST_LINKS ? follow(planner, next) : NULL;
        path = end + strspn(end, "/");
        if (!target) {
            done = next;
            continue;
        }
        links++;
        if (*target == '/')
            done = "/";
        path = path_join(&scratch, target, path);
    }
    return arena_string(planner->arena, done);
}

static void add_in_place(Planner *planner, MountKind kind, const char *path, bool optional)
{
    const char *real = resolve(planner, path);
    if (!string_equal(real, "/") || kind == MOUNT_TMPFS || kind == MOUNT_HIDDEN)
        add(planner, kind, real, mount_plan_inner_path(planner->plan.root, real), optional);
}

static void add_all(Planner *planner, MountKind kind, Strings paths)
{
    FOR_EACH (const char *path, paths)
        add_in_place(planner, kind, path, kind != MOUNT_TMPFS);
}

/* Shows `source` at what is the host's path `target`. */
static void add_bind(Planner *planner, bool writable, const char *source, const char *target)
{
    add(planner, writable ? MOUNT_WRITABLE : MOUNT_READ_ONLY, source,
        mount_plan_inner_path(planner->plan.root, resolve(planner, target)), false);
}

static void add_devices(Planner *planner, const Confinement *confinement)
{
    static const char *const links[][2] = {{"/proc/self/fd", "/dev/fd"},
                                           {"/proc/self/fd/0", "/dev/stdin"},
                                           {"/proc/self/fd/1", "/dev/stdout"},
                                           {"/proc/self/fd/2", "/dev/stderr"}};
    FOR_EACH (const char *device, USUAL_DEVICES)
        add(planner, MOUNT_READ_ONLY, device, device, true);
    for (size_t i = 0; i < COUNT_OF(links); i++)
        add(planner, MOUNT_LINK, links[i][0], links[i][1], false);
    add(planner, MOUNT_TMPFS, NULL, "/dev/shm", false);
    /* The kernel finds /dev/pts beside the ptmx that was opened, so that cannot be a bind. */
    if (confinement->pseudoterminal)
        add(planner, MOUNT_LINK, "pts/ptmx", "/dev/ptmx", false);
}

static void add_system(Planner *planner, const Confinement *confinement)
{
    bool absent = planner->plan.host == CONFINEMENT__HOST__ABSENT;
    if (absent)
        add_devices(planner, confinement);
    add(planner, MOUNT_PROC, confinement->share_processes ? "/proc" : NULL, "/proc", false);
    /* The host's /sys would go on listing the host's network devices. */
    if (!absent && confinement->network != CONFINEMENT__NETWORK__SHARED &&
        access("/sys/class", F_OK) == 0)
        add(planner, MOUNT_SYS, NULL, "/sys", false);
    if (confinement->pseudoterminal)
        add(planner, MOUNT_WRITABLE, "/dev/pts", "/dev/pts", true);
    if (planner->launch->private_tmp)
        add(planner, MOUNT_WRITABLE, planner->launch->private_tmp, resolve(planner, "/tmp"), false);
    else if (absent)
        add(planner, MOUNT_TMPFS, NULL, "/tmp", false);
}

/* A needed path is shown only where nothing else decides about it. */
static void add_needed(Planner *planner, const char *path)
{
    const char *real = resolve(planner, path);
    if (!is_covered(planner, real) || path_beneath("/tmp", real) ||
        table_find_upwards(&planner->targets, real, strlen(real)))
        return;
    add(planner, MOUNT_READ_ONLY, real, mount_plan_inner_path(planner->plan.root, real), true);
}

/* A writable path that is a bind's target, or lies within one, is not the host's path. */
static void add_writable(Planner *planner, const Confinement *confinement, const char *path)
{
    const Bind *nearest = NULL;
    FOR_EACH_OF (const Bind *bind, confinement, binds)
        if (path_beneath(path, bind->target) &&
            (!nearest || path_beneath(bind->target, nearest->target)))
            nearest = bind;
    const char *source =
        nearest ? path_join(planner->arena, nearest->source, path_beneath(path, nearest->target))
                : NULL;
    if (!source || access(source, F_OK) < 0)
        add_in_place(planner, MOUNT_WRITABLE, path, false);
    else
        add_bind(planner, true, source, path);
}

/* In rising order of precedence, for when two name the same path. */
static void add_confinement(Planner *planner, const Confinement *confinement)
{
    add_all(planner, MOUNT_READ_ONLY, STRINGS_OF(confinement, toolchain_roots));
    add_all(planner, MOUNT_READ_ONLY, STRINGS_OF(confinement, readable));
    FOR_EACH_OF (const Bind *bind, confinement, binds)
        add_bind(planner, bind->writable, bind->source, bind->target);
    FOR_EACH_OF (const char *path, confinement, writable)
        add_writable(planner, confinement, path);
    add_all(planner, MOUNT_TMPFS, STRINGS_OF(confinement, tmpfs));
    add_all(planner, MOUNT_HIDDEN, STRINGS_OF(confinement, hidden));
}

/* What is hidden in a folder stays hidden in its mirror. */
static void add_mirrors(Planner *planner, Strings folders, const char *mirror)
{
    Arena *arena = planner->arena;
    size_t count = planner->plan.list.count;
    FOR_EACH (const char *folder, folders)
        add(planner, MOUNT_READ_ONLY, folder, arena_printf(arena, "%s%s", mirror, folder), true);
    FOR_EACH_IN (const PlannedMount *mount, planner->plan.list.items, count)
        if (folders.count && mount_covers(mount))
            add(planner, mount->kind, mount->source,
                arena_printf(arena, "%s%s", mirror, mount->target), true);
}

static int compare_paths(const void *left, const void *right)
{
    return path_compare(*(const char *const *)left, *(const char *const *)right);
}

/* A link at the end of such a path is what goes, and not what it leads to. */
static void add_absent(Planner *planner, Strings mirrored, const RunVariation *variation)
{
    Arena *arena = planner->arena;
    Strings *absent = &planner->plan.absent;
    FOR_EACH (const char *path, variation->absent) {
        const char *folder = path_resolve(arena, path_parent(arena, path));
        path = path_join(arena, folder, path_name(path));
        strings_add(arena, absent, path);
        if (path_is_beneath_any(path, mirrored))
            strings_addf(arena, absent, "%s%s", variation->mirror, path);
    }
    LIST_SORT(*absent, compare_paths);
}

/* By target, and then by place in the plan. */
static int compare_mounts(const void *left, const void *right)
{
    const PlannedMount *a = *(const PlannedMount *const *)left;
    const PlannedMount *b = *(const PlannedMount *const *)right;
    return path_compare(a->target, b->target) ?: COMPARE(a, b);
}

/* Whether the sandbox would have something at `target`, given the mounts above it. */
static bool would_exist(Arena *arena, const MountPlan *plan, const Table *above, const char *target)
{
    const TableEntry *nearest = table_find_upwards(above, target, strlen(target));
    if (!nearest && plan->host != CONFINEMENT__HOST__ABSENT)
        return access(target, F_OK) == 0;
    if (!nearest)
        return plan->root && file_exists_in(arena, plan->root, target + 1);
    const PlannedMount *mount = nearest->value;
    if (mount->kind == MOUNT_PROC || mount->kind == MOUNT_SYS)
        return true;
    return mount_binds(mount) &&
           file_exists_in(arena, mount->source, path_beneath(target, mount->target));
}

/* Sorts the mounts, keeps the last of those with one target, and drops the needless. */
static void settle(Arena *arena, MountPlan *plan)
{
    LIST(const PlannedMount *) order = {0};
    FOR_EACH (const PlannedMount *mount, plan->list)
        LIST_ADD(arena, &order, mount);
    LIST_SORT(order, compare_mounts);

    Table above = {0};
    plan->list = (PlannedMounts){0};
    for (size_t i = 0; i < order.count; i++) {
        const PlannedMount *mount = order.items[i];
        bool overridden =
            i + 1 < order.count && string_equal(mount->target, order.items[i + 1]->target);
        if (overridden ||
            (mount->optional && access(mount->source, F_OK) < 0 && mount_is_excused(mount)) ||
            (mount_covers(mount) && !would_exist(arena, plan, &above, mount->target)))
            continue;
        LIST_ADD(arena, &plan->list, *mount);
        if (mount->kind != MOUNT_LINK)
            table_put(arena, &above, mount->target, mount);
    }
}

const char *mount_plan_inner_path(const char *root, const char *path)
{
    const char *rest = root ? path_beneath(path, root) : NULL;
    if (!rest)
        return path;
    return *rest ? rest - 1 : "/";
}

int mount_plan_make(Launch *launch, const Record *record, const Inputs *entries, Error *error)
{
    Arena *arena = launch->arena;
    const Confinement *confinement = record->confinement;
    const PipelineOptions *options = &launch->options;
    Planner planner = {arena, launch,
                       .plan = {mount_table_host(confinement), .root = options->root}};
    bool has_exec_root = options->place != PLACE_IN_PLACE;
    /* Anything else that names one of these paths takes its place. */
    if (confinement->hide_workspace)
        add_all(&planner, MOUNT_EMPTY, needs_tree_folders(arena, record->action));
    add_system(&planner, confinement);
    add_confinement(&planner, confinement);
    if (has_exec_root)
        add(&planner, MOUNT_WRITABLE, launch->place, launch->directory, false);
    else
        add_needed(&planner, launch->place);
    Table needed = needs_find(launch, record, entries);
    FOR_EACH_ENTRY (path, &needed)
        add_needed(&planner, path->key);
    add_all(&planner, MOUNT_HIDDEN, cache_exposed_folders(arena));
    add_mirrors(&planner, launch->mirrored, options->variation.mirror);
    add_absent(&planner, launch->mirrored, &options->variation);
    settle(arena, &planner.plan);

    bool moved = has_exec_root && !string_equal(launch->place, launch->directory);
    planner.plan.extends_root =
        planner.plan.host != CONFINEMENT__HOST__ABSENT && (moved || launch->mirrored.count);
    FOR_EACH (const PlannedMount *mount, planner.plan.list)
        if (string_equal(mount->target, "/") && !options->root)
            return error_set(error, EINVAL, "nothing can be mounted on / or hide it");
    launch->mounts = planner.plan;
    return 0;
}
