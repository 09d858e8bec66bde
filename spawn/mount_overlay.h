/* The overlays through which an experiment sees the host: see isolation.h. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/error.h"

/* Where the overlays of one sandbox keep what is written to them. */
typedef struct {
    Arena *arena;
    int disk;   /* a folder of the sandbox's */
    int memory; /* a tmpfs, for where that folder's file system cannot hold an upper layer */
    int empty;  /* a folder there */
    unsigned count;
    off_t copied; /* bytes */
} OverlayScratch;

/* Makes it in the folder `path`. Its descriptors are left for init to close. */
int overlay_scratch_make(Arena *arena, const char *path, OverlayScratch *out, Error *error);

/* These return a detached mount, or fail with errno. The first shows a folder, read-only. */
int mount_overlay(const OverlayScratch *scratch, const char *source);

/* Shows a folder or a file so that it can be changed, while the host's stays as it is. */
int mount_disposable(OverlayScratch *scratch, const char *source);
