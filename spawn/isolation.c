#include "spawn/isolation.h"

#include <fcntl.h>
#include <linux/major.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/table.h"
#include "bpf/trace/mounts.h"

typedef struct {
    Arena *arena;
    const Isolation *isolation;
    Table file_systems; /* the type at each of the host's mount points */
    Table rebuilt;      /* the folders that cannot be one overlay */
    Table known_names;  /* for some folders, Strings of entries that are known without a listing */
    Table planned;      /* the targets of the original plan */
    MountPlan plan;
} Isolator;

/* A host path, and how it is to be shown. */
typedef struct {
    const char *source, *target;
    bool writable, optional;
    bool nested; /* it is an entry of a folder that is being rebuilt */
} View;

static void add(Isolator *isolator, PlannedMount mount)
{
    ARENA_PUSH(isolator->arena, isolator->plan.mounts, isolator->plan.count, mount);
}

static bool is_vital(const Isolator *isolator, const char *path)
{
    const Strings *vital = &isolator->isolation->vital;
    for (size_t i = 0; i < vital->count; i++)
        if (path_beneath(path, vital->items[i]) || path_beneath(vital->items[i], path))
            return true;
    return false;
}

static void add_view(Isolator *isolator, MountKind kind, const View *view)
{
    add(isolator, (PlannedMount){kind, view->source, view->target, view->optional,
                                 view->nested && !is_vital(isolator, view->source)});
}

/* Lets a path be found even if a folder above it may be entered but not listed. */
static void know_path(Isolator *isolator, const char *path)
{
    Arena *arena = isolator->arena;
    for (; *path == '/' && path[1]; path = path_parent(arena, path)) {
        Strings *names =
            table_obtain(arena, &isolator->known_names, path_parent(arena, path), sizeof(Strings));
        strings_add(arena, names, path_name(path));
    }
}

/* In a user namespace, a folder with a mount beneath it is refused as a layer of an overlay. */
static void read_host_mounts(Isolator *isolator)
{
    Arena *arena = isolator->arena;
    MountInfoList mounts = mounts_parse(arena, isolator->isolation->mountinfo, "/");
    table_add(arena, &isolator->rebuilt, "/");
    table_add(arena, &isolator->rebuilt, "/dev"); /* no device works through an overlay */
    FOR_EACH (const MountInfo *mount, mounts) {
        const char *path = mount->point;
        table_put(arena, &isolator->file_systems, path, mount->file_system);
        know_path(isolator, path);
        do
            path = path_parent(arena, path);
        while (*path && table_add(arena, &isolator->rebuilt, path));
    }
}

/* /dev/null, zero, full, random and urandom; and /dev/tty, which a new session cannot open. */
static bool is_harmless_device(dev_t device)
{
    unsigned number = minor(device);
    if (major(device) == MEM_MAJOR)
        return number == 3 || number == 5 || (number >= 7 && number <= 9);
    return device == makedev(TTYAUX_MAJOR, 0);
}

static void show_device(Isolator *isolator, const View *view, dev_t device)
{
    if (is_harmless_device(device))
        add_view(isolator, MOUNT_READ_ONLY, view);
    else if (string_equal(view->target, "/dev/ptmx"))
        add(isolator, (PlannedMount){.kind = MOUNT_LINK, "pts/ptmx", view->target});
}

static void show(Isolator *isolator, const View *view);

/* Makes the folder anew on a tmpfs, and shows each of its entries there. */
static void rebuild(Isolator *isolator, const View *view)
{
    Arena *arena = isolator->arena;
    if (!string_equal(view->target, "/"))
        add_view(isolator, MOUNT_FOLDER, view);
    if (!string_equal(view->target, "/") && !view->nested)
        add_view(isolator, view->writable ? MOUNT_TMPFS : MOUNT_EMPTY, view);

    Strings names = {0};
    const Strings *known = table_get(&isolator->known_names, view->source);
    if (folder_list(arena, AT_FDCWD, view->source, &names, &(Error){0}) < 0 && known) {
        strings_add_all(arena, &names, known);
        strings_sort_unique(&names);
    }
    FOR_EACH (const char *name, names)
        show(isolator, &(View){.source = path_join(arena, view->source, name),
                               .target = path_join(arena, view->target, name),
                               .writable = view->writable,
                               .optional = true,
                               .nested = true});
}

static void show_folder(Isolator *isolator, const View *view)
{
    const char *type = table_get(&isolator->file_systems, view->source) ?: "";
    bool covered = view->nested && table_find(&isolator->planned, view->target);
    if (covered)
        add_view(isolator, MOUNT_FOLDER, view);
    else if (string_equal(type, "devpts"))
        add_view(isolator, MOUNT_TERMINALS, view);
    else if (path_beneath(view->source, "/sys") || path_beneath(view->source, "/proc"))
        add_view(isolator, MOUNT_READ_ONLY, view); /* these hold no socket and no FIFO */
    else if (table_find(&isolator->rebuilt, view->source))
        rebuild(isolator, view);
    else if (!string_equal(type, "autofs"))
        add_view(isolator, view->writable ? MOUNT_DISPOSABLE : MOUNT_OVERLAY, view);
}

/* Sockets, FIFOs and most devices are left out. */
static void show(Isolator *isolator, const View *view)
{
    struct stat status;
    if (fstatat(AT_FDCWD, view->source, &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) < 0) {
        if (!view->optional)
            add_view(isolator, MOUNT_OVERLAY, view); /* which fails, and says why */
    } else if (S_ISDIR(status.st_mode)) {
        show_folder(isolator, view);
    } else if (S_ISREG(status.st_mode)) {
        add_view(isolator, view->writable ? MOUNT_DISPOSABLE : MOUNT_READ_ONLY, view);
    } else if (S_ISCHR(status.st_mode)) {
        show_device(isolator, view, status.st_rdev);
    } else if (S_ISLNK(status.st_mode)) {
        const char *target = file_read_link(isolator->arena, AT_FDCWD, view->source);
        if (target)
            add(isolator, (PlannedMount){.kind = MOUNT_LINK, target, view->target});
    }
}

static void isolate_mount(Isolator *isolator, PlannedMount mount)
{
    bool binds = mount.kind == MOUNT_READ_ONLY || mount.kind == MOUNT_WRITABLE;
    if (mount.kind == MOUNT_PROC)
        mount.source = NULL; /* the host's leads into other processes' mounts */
    if (!binds || path_beneath(mount.source, isolator->isolation->sandbox))
        add(isolator, mount);
    else
        show(isolator, &(View){.source = path_resolve(isolator->arena, mount.source),
                               .target = mount.target,
                               .writable = mount.kind == MOUNT_WRITABLE,
                               .optional = mount.optional});
}

MountPlan isolation_plan(Arena *arena, const MountPlan *plan, const Isolation *isolation)
{
    Isolator isolator = {
        .arena = arena,
        .isolation = isolation,
        .plan = {.host = CONFINEMENT__HOST__ABSENT,
                 .absent = plan->absent,
                 .scratch = isolation->sandbox},
    };
    read_host_mounts(&isolator);
    for (size_t i = 0; i < isolation->vital.count; i++)
        know_path(&isolator, isolation->vital.items[i]);
    FOR_EACH_IN (const PlannedMount *mount, plan->mounts, plan->count) {
        table_add(arena, &isolator.planned, mount->target);
        know_path(&isolator, mount->target);
    }

    if (plan->host != CONFINEMENT__HOST__ABSENT)
        rebuild(&isolator, &(View){.source = "/",
                                   .target = "/",
                                   .writable = plan->host == CONFINEMENT__HOST__WRITABLE});
    FOR_EACH_IN (const PlannedMount *mount, plan->mounts, plan->count)
        isolate_mount(&isolator, *mount);
    return isolator.plan;
}
