/* The mounts that a Confinement comes to. The supervisor plans them, and init makes them. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "proto/confinement.pb-c.h"

/* Those that programs expect to write to. */
#define USUAL_DEVICES                                                                              \
    STRINGS("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")

typedef enum {
    MOUNT_READ_ONLY,
    MOUNT_WRITABLE,
    MOUNT_TMPFS,
    MOUNT_HIDDEN, /* covers `source` with something that cannot be opened */
    MOUNT_EMPTY,  /* covers `source` with an empty, read-only folder */
    MOUNT_PROC,   /* a fresh one, or with a `source`, the host's */
    MOUNT_SYS,
    MOUNT_LINK, /* no mount: a link in a new root, with `source` as its target */
    /* The rest are made only by mounts_isolate. */
    MOUNT_FOLDER,     /* no mount: a folder */
    MOUNT_OVERLAY,    /* read-only, and no socket, FIFO or device in it works */
    MOUNT_DISPOSABLE, /* the same, but writable; what is written goes with the sandbox */
    MOUNT_TERMINALS,  /* a fresh devpts */
} MountKind;

typedef struct {
    MountKind kind;
    const char *source;
    const char *target; /* absolute; no link leads to it in the sandbox */
    bool optional;      /* passed over if the source is absent */
    bool expendable;    /* passed over if it cannot be made, for any reason */
} PlannedMount;

typedef LIST(PlannedMount) PlannedMounts;

typedef struct {
    Confinement__Host host;
    const char *root; /* for an absent host: a folder, or NULL for an empty tmpfs */
    /* The host is shown, but entry by entry in a new root, which has room for more entries. */
    bool extends_root;
    PlannedMounts list;  /* a folder before what lies beneath it, and each target once */
    Strings absent;      /* taken out of their folders once all is mounted; sorted like `list` */
    const char *scratch; /* a folder for the overlays' own files; NULL if there are none */
} MountPlan;

static inline bool mount_binds(const PlannedMount *mount)
{
    return mount->kind == MOUNT_READ_ONLY || mount->kind == MOUNT_WRITABLE;
}

static inline bool mount_covers(const PlannedMount *mount)
{
    return mount->kind == MOUNT_HIDDEN || mount->kind == MOUNT_EMPTY;
}

/* After a call on its source has failed: whether errno lets the mount be passed over. */
static inline bool mount_is_excused(const PlannedMount *mount)
{
    return mount->optional && (errno == ENOENT || errno == ENOTDIR || errno == EACCES);
}

/* Where a host path within `root` appears, once that is the root. */
const char *mount_plan_inner_path(const char *root, const char *path);

/*
 * Turns a plan into an experiment's: see isolation.c. Binds from the sandbox's own folder stay as
 * they are. Some file systems cannot be a layer of an overlay. Such a folder is left out, unless it
 * holds one of the `vital` paths or lies in one: then the sandbox cannot be made.
 */
int mounts_isolate(Arena *arena, MountPlan *plan, const char *sandbox, Strings vital, Error *error);

/*
 * Makes a plan real, in a new mount namespace. It needs Linux 5.12, for mount_setattr. Every source
 * is cloned before anything is covered or made read-only, and is then attached by descriptor to a
 * place that was opened through no link. Returns the sandbox's root, which is also the process's.
 */
int mounts_make(Arena *arena, const MountPlan *plan, Error *error);
