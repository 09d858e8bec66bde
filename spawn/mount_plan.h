/* The mounts that a Confinement comes to. The supervisor plans them, and init makes them. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/string_list.h"
#include "proto/confinement.pb-c.h"

typedef enum {
    MOUNT_READ_ONLY,
    MOUNT_WRITABLE,
    MOUNT_TMPFS,
    MOUNT_HIDDEN, /* covers `source` with something that cannot be opened */
    MOUNT_EMPTY,  /* covers `source` with an empty, read-only folder */
    MOUNT_PROC,   /* a fresh one, or with a `source`, the host's */
    MOUNT_SYS,
    MOUNT_LINK, /* no mount: a link in a new root, with `source` as its target */
    /* The rest are made only by isolation_plan. */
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

typedef struct {
    Confinement__Host host;
    const char *root; /* for an absent host: a folder, or NULL for an empty tmpfs */
    /* The host is shown, but entry by entry in a new root, which has room for more entries. */
    bool extends_root;
    PlannedMount *mounts; /* a folder before what lies beneath it, and each target once */
    size_t count;
    Strings absent;      /* taken out of their folders once all is mounted; sorted like `mounts` */
    const char *scratch; /* a folder for the overlays' own files; NULL if there are none */
} MountPlan;

/* What one run needs besides its Confinement. Paths are absolute, and on the host. */
typedef struct {
    const char *root;            /* as in PipelineOptions */
    const char *exec_root;       /* writable, or NULL */
    const char *shown_exec_root; /* where the command sees that */
    const char *directory;       /* the command's working directory */
    const char *private_tmp;     /* the folder to show as /tmp, or NULL */
    Strings needed;          /* must stay visible, although /tmp is private or the host absent */
    Strings private_folders; /* hidden whatever the profile */
    Strings emptied;         /* folders that must look empty */
    Strings absent;          /* paths that must not exist */
    Strings mirrored;        /* folders that are shown a second time, beneath `mirror` */
    const char *mirror;
} MountNeeds;

/* The plan holds only what can be mounted: an optional mount that cannot is left out. */
int mount_plan_make(Arena *arena, const Confinement *confinement, const MountNeeds *needs,
                    MountPlan *out, Error *error);

/* Where a host path within `root` appears, once that is the root. */
const char *mount_plan_inner_path(const char *root, const char *path);
