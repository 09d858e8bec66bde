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
    MOUNT_HIDDEN,
    MOUNT_PROC, /* a fresh one, or with a `source`, the host's */
    MOUNT_SYS,
    MOUNT_LINK, /* no mount: a link in a new root, with `source` as its target */
} MountKind;

typedef struct {
    MountKind kind;
    const char *source;
    const char *target; /* absolute; no link leads to it in the sandbox */
    bool optional;      /* passed over if the source is absent */
} Mount;

typedef struct {
    Confinement__Host host;
    const char *root; /* for an absent host: a folder, or NULL for an empty tmpfs */
    Mount *mounts;    /* a folder before what lies beneath it; of equal targets, the last wins */
    size_t count;
} MountPlan;

/* What one run needs besides its Confinement. Paths are absolute, and on the host. */
typedef struct {
    const char *root;        /* as in PipelineOptions */
    const char *exec_root;   /* writable, or NULL */
    const char *directory;   /* the command's working directory */
    const char *private_tmp; /* the folder to show as /tmp, or NULL */
    Strings needed;          /* must stay visible, although /tmp is private or the host absent */
    Strings private_folders; /* hidden whatever the profile */
} MountNeeds;

int mount_plan_make(Arena *arena, const Confinement *confinement, const MountNeeds *needs,
                    MountPlan *out, Error *error);

/* Where a host path within `root` appears, once that is the root. */
const char *mount_plan_inner_path(const char *root, const char *path);
