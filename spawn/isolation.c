/*
 * Turns a sandbox's mounts into those of an experiment, which must change nothing on the host and
 * reach nobody there.
 *
 * A read-only bind is not enough, since sockets, FIFOs and devices still work through it. So the
 * host is shown through overlays, which give each of them a new inode that nobody listens on. What
 * was writable gets an upper folder that goes with the sandbox. Every path stays where it was.
 */
#include "spawn/mounts.h"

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
    Strings vital;
    Table file_systems; /* the type at each of the host's mount points */
    Table rebuilt;      /* the folders that cannot be one overlay */
    Table known_names;  /* for some folders, Strings of entries that are known without a listing */
    Table planned;      /* the targets of the original plan */
    PlannedMounts mounts;
} Isolator;

/* A host path, and how it is to be shown. */
typedef struct {
    const char *source, *target;
    bool writable, optional;
    bool nested; /* it is an entry of a folder that is being rebuilt */
} View;

static bool is_vital(const Isolator *isolator, const char *path)
{
    FOR_EACH (const char *vital, isolator->vital)
        if (path_beneath(path, vital) || path_beneath(vital, path))
            return true;
    return false;
}

static void add_view(Isolator *isolator, MountKind kind, const View *view)
{
    LIST_ADD(isolator->arena, &isolator->mounts,
             (PlannedMount){kind, view->source, view->target, view->optional,
                            view->nested && !is_vital(isolator, view->source)});
}

static void add_link(Isolator *isolator, const View *view, const char *target)
{
    if (target)
        LIST_ADD(isolator->arena, &isolator->mounts,
                 (PlannedMount){MOUNT_LINK, target, .target = view->target});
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
static void note_host_mounts(Isolator *isolator, MountInfoList mounts)
{
    Arena *arena = isolator->arena;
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
        strings_add_all(arena, &names, *known);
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
    } else if (S_ISCHR(status.st_mode) && is_harmless_device(status.st_rdev)) {
        add_view(isolator, MOUNT_READ_ONLY, view);
    } else if (S_ISCHR(status.st_mode) && string_equal(view->target, "/dev/ptmx")) {
        add_link(isolator, view, "pts/ptmx");
    } else if (S_ISLNK(status.st_mode)) {
        add_link(isolator, view, file_read_link(isolator->arena, AT_FDCWD, view->source));
    }
}

/* The result has an empty root, and its mounts are in the order in which to make them. */
int mounts_isolate(Arena *arena, MountPlan *plan, const char *sandbox, Strings vital, Error *error)
{
    const char *mountinfo = file_text(arena, "/proc/self/mountinfo");
    if (!mountinfo)
        return error_errno(error, "read /proc/self/mountinfo");
    Isolator isolator = {.arena = arena, .vital = vital};
    note_host_mounts(&isolator, mounts_parse(arena, mountinfo, "/"));
    FOR_EACH (const char *path, vital)
        know_path(&isolator, path);
    FOR_EACH (const PlannedMount *mount, plan->list) {
        table_add(arena, &isolator.planned, mount->target);
        know_path(&isolator, mount->target);
    }

    if (plan->host != CONFINEMENT__HOST__ABSENT)
        rebuild(&isolator,
                &(View){"/", "/", .writable = plan->host == CONFINEMENT__HOST__WRITABLE});
    FOR_EACH (PlannedMount *mount, plan->list) {
        if (mount->kind == MOUNT_PROC)
            mount->source = NULL; /* the host's leads into other processes' mounts */
        if (!mount_binds(mount) || path_beneath(mount->source, sandbox))
            LIST_ADD(arena, &isolator.mounts, *mount);
        else
            show(&isolator,
                 &(View){path_resolve(arena, mount->source), mount->target,
                         .writable = mount->kind == MOUNT_WRITABLE, .optional = mount->optional});
    }
    *plan = (MountPlan){CONFINEMENT__HOST__ABSENT, .list = isolator.mounts, .absent = plan->absent,
                        .scratch = sandbox};
    return 0;
}
