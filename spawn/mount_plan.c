#include "spawn/mount_plan.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/path.h"

enum {
    MOST_LINKS = 40
};

typedef struct {
    Arena *arena;
    MountPlan plan;
    bool private_tmp;
} Planner;

static void add(Planner *planner, MountKind kind, const char *source, const char *target,
                bool optional)
{
    ARENA_PUSH(planner->arena, planner->plan.mounts, planner->plan.count,
               (Mount){kind, source, target, optional});
}

/* Whether the sandbox lacks this host path unless it is planned. */
static bool is_covered(const Planner *planner, const char *path)
{
    return planner->plan.host == CONFINEMENT__HOST__ABSENT ||
           (planner->private_tmp && path_beneath(path, "/tmp"));
}

/*
 * Resolves a host path. Each link on the way that the sandbox would lack is planned too, so that
 * the path works there as it was spelt: /bin as well as /usr/bin.
 */
static const char *resolve(Planner *planner, const char *path)
{
    Arena *arena = planner->arena;
    const char *done = "/";
    for (int links = 0; *path;) {
        const char *end = strchrnul(path, '/');
        const char *next =
            path_normalize(arena, path_join(arena, done, arena_bytes(arena, path, end - path)));
        const char *target =
            end > path && links < MOST_LINKS ? file_read_link(arena, AT_FDCWD, next) : NULL;
        path = end + strspn(end, "/");
        if (!target) {
            done = next;
            continue;
        }
        if (is_covered(planner, next))
            add(planner, MOUNT_LINK, target, next, false);
        links++;
        done = *target == '/' ? "/" : done;
        path = path_join(arena, target, path);
    }
    return done;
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
    for (size_t i = 0; i < count; i++)
        add_in_place(planner, kind, paths[i], kind == MOUNT_READ_ONLY || kind == MOUNT_HIDDEN);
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
    size_t links_from = planner->plan.count;
    const char *real = resolve(planner, path);
    if (!is_covered(planner, real) || path_beneath("/tmp", real))
        return;
    for (size_t i = 0; i < links_from; i++) {
        const Mount *other = &planner->plan.mounts[i];
        if (other->kind != MOUNT_LINK && !path_beneath("/tmp", other->target) &&
            path_beneath(real, other->target))
            return;
    }
    add(planner, MOUNT_READ_ONLY, real, mount_plan_inner_path(planner->plan.root, real), true);
}

static bool lists_the_root(const char *const *paths, size_t count)
{
    return strings_contain(paths, count, "/");
}

static Confinement__Host host_of(const Confinement *confinement)
{
    if (lists_the_root(confinement->writable, confinement->n_writable))
        return CONFINEMENT__HOST__WRITABLE;
    if (lists_the_root(confinement->readable, confinement->n_readable))
        return CONFINEMENT__HOST__READ_ONLY;
    return confinement->host;
}

/* A writable path that is a bind's target, or lies within one, is not the host's path. */
static void add_writable(Planner *planner, const Confinement *confinement, const char *path)
{
    const Bind *nearest = NULL;
    for (size_t i = 0; i < confinement->n_binds; i++) {
        const Bind *bind = confinement->binds[i];
        if (path_beneath(path, bind->target) &&
            (!nearest || path_beneath(bind->target, nearest->target)))
            nearest = bind;
    }
    if (!nearest) {
        add_in_place(planner, MOUNT_WRITABLE, path, false);
        return;
    }
    Arena *arena = planner->arena;
    const char *source = path_join(arena, nearest->source, path_beneath(path, nearest->target));
    if (access(source, F_OK) < 0)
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
    for (size_t i = 0; i < confinement->n_binds; i++) {
        const Bind *bind = confinement->binds[i];
        add(planner, bind->writable ? MOUNT_WRITABLE : MOUNT_READ_ONLY, bind->source,
            mount_plan_inner_path(planner->plan.root, resolve(planner, bind->target)), false);
    }
    for (size_t i = 0; i < confinement->n_writable; i++)
        add_writable(planner, confinement, confinement->writable[i]);
    add_all(planner, MOUNT_TMPFS, confinement->tmpfs, confinement->n_tmpfs);
    add_all(planner, MOUNT_HIDDEN, confinement->hidden, confinement->n_hidden);
}

static int compare_mounts(const void *left, const void *right)
{
    const Mount *a = *(const Mount *const *)left, *b = *(const Mount *const *)right;
    return path_compare(a->target, b->target) ?: (a > b) - (a < b);
}

/* Sorts, and keeps the last of those with one target. */
static void settle(Arena *arena, MountPlan *plan)
{
    const Mount **order = ARENA_ARRAY(arena, const Mount *, plan->count);
    for (size_t i = 0; i < plan->count; i++)
        order[i] = &plan->mounts[i];
    qsort(order, plan->count, sizeof(*order), compare_mounts);
    Mount *sorted = ARENA_ARRAY(arena, Mount, plan->count);
    size_t kept = 0;
    for (size_t i = 0; i < plan->count; i++)
        if (i + 1 == plan->count || !string_equal(order[i]->target, order[i + 1]->target))
            sorted[kept++] = *order[i];
    plan->mounts = sorted;
    plan->count = kept;
}

const char *mount_plan_inner_path(const char *root, const char *path)
{
    const char *rest = root ? path_beneath(path, root) : NULL;
    return !rest ? path : *rest ? rest - 1 : "/";
}

int mount_plan_make(Arena *arena, const Confinement *confinement, const MountNeeds *needs,
                    MountPlan *out, Error *error)
{
    Planner planner = {
        arena, {.host = host_of(confinement), .root = needs->root}, needs->private_tmp != NULL};
    add_system(&planner, confinement, needs);
    add_confinement(&planner, confinement);
    if (needs->exec_root)
        add(&planner, MOUNT_WRITABLE, needs->exec_root,
            mount_plan_inner_path(needs->root, needs->exec_root), false);
    else
        add_needed(&planner, needs->directory);
    for (size_t i = 0; i < needs->needed.count; i++)
        add_needed(&planner, needs->needed.items[i]);
    add_all(&planner, MOUNT_HIDDEN, needs->private_folders.items, needs->private_folders.count);
    settle(arena, &planner.plan);

    if (string_equal(planner.plan.mounts[0].target, "/") && !needs->root)
        return error_set(error, EINVAL, "nothing can be mounted on / or hide it");
    *out = planner.plan;
    return 0;
}
