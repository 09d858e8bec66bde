#include "spawn/mount_plan.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/path.h"
#include "base/table.h"
#include "spawn/policy/mount_table.h"

enum {
    MOST_LINKS = 40
};

typedef struct {
    Arena *arena;
    MountPlan plan;
    bool private_tmp;
    Table targets; /* of the mounts so far, but for /tmp and the root */
    Table links;   /* each host path that has been resolved, and its target if it is a link */
} Planner;

static void add(Planner *planner, MountKind kind, const char *source, const char *target,
                bool optional)
{
    ARENA_PUSH(planner->arena, planner->plan.mounts, planner->plan.count,
               (PlannedMount){kind, source, target, optional, false});
    if (kind != MOUNT_LINK && !path_beneath("/tmp", target))
        table_add(planner->arena, &planner->targets, target);
}

/* Whether the sandbox lacks this host path unless it is planned. */
static bool is_covered(const Planner *planner, const char *path)
{
    return planner->plan.host == CONFINEMENT__HOST__ABSENT ||
           (planner->private_tmp && path_beneath(path, "/tmp"));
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
    const char *target = mount_plan_inner_path(planner->plan.root, real);
    if (!string_equal(real, "/") || kind == MOUNT_TMPFS || kind == MOUNT_HIDDEN)
        add(planner, kind, real, target, optional);
}

static void add_all(Planner *planner, MountKind kind, const char *const *paths, size_t count)
{
    bool optional = kind != MOUNT_TMPFS;
    FOR_EACH_IN (const char *path, paths, count)
        add_in_place(planner, kind, path, optional);
}

static void add_devices(Planner *planner, const Confinement *confinement)
{
    static const char *const devices[] = {"/dev/null",   "/dev/zero",    "/dev/full",
                                          "/dev/random", "/dev/urandom", "/dev/tty"};
    static const char *const links[][2] = {{"/proc/self/fd", "/dev/fd"},
                                           {"/proc/self/fd/0", "/dev/stdin"},
                                           {"/proc/self/fd/1", "/dev/stdout"},
                                           {"/proc/self/fd/2", "/dev/stderr"}};
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        add(planner, MOUNT_READ_ONLY, devices[i], devices[i], true);
    for (size_t i = 0; i < COUNT_OF(links); i++)
        add(planner, MOUNT_LINK, links[i][0], links[i][1], false);
    add(planner, MOUNT_TMPFS, NULL, "/dev/shm", false);
    /* The kernel finds /dev/pts beside the ptmx that was opened, so that cannot be a bind. */
    if (confinement->pseudoterminal)
        add(planner, MOUNT_LINK, "pts/ptmx", "/dev/ptmx", false);
}

static void add_system(Planner *planner, const Confinement *confinement, const MountNeeds *needs)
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
    if (needs->private_tmp)
        add(planner, MOUNT_WRITABLE, needs->private_tmp, resolve(planner, "/tmp"), false);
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
        add(planner, MOUNT_WRITABLE, source,
            mount_plan_inner_path(planner->plan.root, resolve(planner, path)), false);
}

/* In rising order of precedence, for when two name the same path. */
static void add_confinement(Planner *planner, const Confinement *confinement)
{
    add_all(planner, MOUNT_READ_ONLY, confinement->toolchain_roots, confinement->n_toolchain_roots);
    add_all(planner, MOUNT_READ_ONLY, confinement->readable, confinement->n_readable);
    FOR_EACH_OF (const Bind *bind, confinement, binds)
        add(planner, bind->writable ? MOUNT_WRITABLE : MOUNT_READ_ONLY, bind->source,
            mount_plan_inner_path(planner->plan.root, resolve(planner, bind->target)), false);
    for (size_t i = 0; i < confinement->n_writable; i++)
        add_writable(planner, confinement, confinement->writable[i]);
    add_all(planner, MOUNT_TMPFS, confinement->tmpfs, confinement->n_tmpfs);
    add_all(planner, MOUNT_HIDDEN, confinement->hidden, confinement->n_hidden);
}

/* What is hidden in a folder stays hidden in its mirror. */
static void add_mirrors(Planner *planner, const MountNeeds *needs)
{
    Arena *arena = planner->arena;
    const Strings *folders = &needs->mirrored;
    size_t count = planner->plan.count;
    FOR_EACH (const char *folder, *folders)
        add(planner, MOUNT_READ_ONLY, folder, arena_printf(arena, "%s%s", needs->mirror, folder),
            true);
    for (size_t i = 0; folders->count && i < count; i++) {
        PlannedMount mount = planner->plan.mounts[i];
        if (mount.kind == MOUNT_HIDDEN || mount.kind == MOUNT_EMPTY)
            add(planner, mount.kind, mount.source,
                arena_printf(arena, "%s%s", needs->mirror, mount.target), true);
    }
}

static int compare_paths(const void *left, const void *right)
{
    return path_compare(*(const char *const *)left, *(const char *const *)right);
}

/* A link at the end of such a path is what goes, and not what it leads to. */
static void add_absent(Planner *planner, const MountNeeds *needs)
{
    Arena *arena = planner->arena;
    Strings *absent = &planner->plan.absent;
    FOR_EACH (const char *path, needs->absent) {
        const char *folder = path_resolve(arena, path_parent(arena, path));
        path = path_join(arena, folder, path_name(path));
        strings_add(arena, absent, path);
        if (path_is_beneath_any(path, needs->mirrored.items, needs->mirrored.count))
            strings_addf(arena, absent, "%s%s", needs->mirror, path);
    }
    sort_pointers(absent->items, absent->count, compare_paths);
}

/* By target, and then by place in the plan. */
static int compare_mounts(const void *left, const void *right)
{
    const PlannedMount *a = *(const PlannedMount *const *)left;
    const PlannedMount *b = *(const PlannedMount *const *)right;
    return path_compare(a->target, b->target) ?: (a > b) - (a < b);
}

/* Whether the sandbox would have something at `target`, given the mounts above it. */
static bool would_exist(Arena *arena, const MountPlan *plan, const Table *above, const char *target)
{
    const TableEntry *nearest = table_find_upwards(above, target, strlen(target));
    if (!nearest && plan->host != CONFINEMENT__HOST__ABSENT)
        return access(target, F_OK) == 0;
    if (!nearest)
        return plan->root && access(path_join(arena, plan->root, target + 1), F_OK) == 0;
    const PlannedMount *mount = nearest->value;
    if (mount->kind == MOUNT_PROC || mount->kind == MOUNT_SYS)
        return true;
    if (mount->kind != MOUNT_READ_ONLY && mount->kind != MOUNT_WRITABLE)
        return false;
    return access(path_join(arena, mount->source, path_beneath(target, mount->target)), F_OK) == 0;
}

static bool is_needless(Arena *arena, const MountPlan *plan, const Table *above,
                        const PlannedMount *mount)
{
    if (mount->optional && access(mount->source, F_OK) < 0 &&
        (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
        return true;
    bool covers = mount->kind == MOUNT_HIDDEN || mount->kind == MOUNT_EMPTY;
    return covers && !would_exist(arena, plan, above, mount->target);
}

/* Sorts the mounts, keeps the last of those with one target, and drops the needless. */
static void settle(Arena *arena, MountPlan *plan)
{
    const PlannedMount **order = ARENA_ARRAY(arena, const PlannedMount *, plan->count);
    for (size_t i = 0; i < plan->count; i++)
        order[i] = &plan->mounts[i];
    qsort(order, plan->count, sizeof(*order), compare_mounts);

    PlannedMount *sorted = ARENA_ARRAY(arena, PlannedMount, plan->count);
    Table above = {0};
    size_t kept = 0;
    for (size_t i = 0; i < plan->count; i++) {
        bool overridden =
            i + 1 < plan->count && string_equal(order[i]->target, order[i + 1]->target);
        if (overridden || is_needless(arena, plan, &above, order[i]))
            continue;
        sorted[kept] = *order[i];
        if (sorted[kept].kind != MOUNT_LINK)
            table_put(arena, &above, sorted[kept].target, &sorted[kept]);
        kept++;
    }
    plan->mounts = sorted;
    plan->count = kept;
}

const char *mount_plan_inner_path(const char *root, const char *path)
{
    const char *rest = root ? path_beneath(path, root) : NULL;
    if (!rest)
        return path;
    return *rest ? rest - 1 : "/";
}

int mount_plan_make(Arena *arena, const Confinement *confinement, const MountNeeds *needs,
                    MountPlan *out, Error *error)
{
    Planner planner = {
        .arena = arena,
        .plan = {.host = mount_table_host(confinement), .root = needs->root},
        .private_tmp = needs->private_tmp != NULL,
    };
    /* Anything else that names one of these paths takes its place. */
    add_all(&planner, MOUNT_EMPTY, needs->emptied.items, needs->emptied.count);
    add_system(&planner, confinement, needs);
    add_confinement(&planner, confinement);
    if (needs->exec_root)
        add(&planner, MOUNT_WRITABLE, needs->exec_root, needs->shown_exec_root, false);
    else
        add_needed(&planner, needs->directory);
    for (size_t i = 0; i < needs->needed.count; i++)
        add_needed(&planner, needs->needed.items[i]);
    add_all(&planner, MOUNT_HIDDEN, needs->private_folders.items, needs->private_folders.count);
    add_mirrors(&planner, needs);
    add_absent(&planner, needs);
    settle(arena, &planner.plan);

    bool moved = needs->exec_root && !string_equal(needs->exec_root, needs->shown_exec_root);
    planner.plan.extends_root =
        planner.plan.host != CONFINEMENT__HOST__ABSENT && (moved || needs->mirrored.count);
    if (string_equal(planner.plan.mounts[0].target, "/") && !needs->root)
        return error_set(error, EINVAL, "nothing can be mounted on / or hide it");
    *out = planner.plan;
    return 0;
}
