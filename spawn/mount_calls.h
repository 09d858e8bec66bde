/*
 * The kernel's mount API, in the few forms that a sandbox uses. Each fails as a system call does,
 * with errno, and every descriptor is close-on-exec. The C library has wrappers only from glibc
 * 2.36 on, and its <sys/mount.h> clashes with the kernel's header, so none is used.
 */
#pragma once

#include <linux/mount.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

#define MOUNT_NOTHING_SPECIAL (MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)

/* A detached copy of the mounts at and beneath a path, each with these MOUNT_ATTR_ flags added. */
int mount_clone(int dir, const char *path, uint64_t attributes);

/* A new, detached file system. `options` are as for mount(8), without escapes; or "". */
int mount_new(const char *type, const char *options, unsigned attributes);

/* Attaches a detached mount at a path, or with "", at `dir` itself. */
int mount_attach(int mount, int dir, const char *path);

/*
 * Adds attributes to a mount, and with AT_RECURSIVE in `flags`, to those beneath it. Unlike a
 * remount, this leaves alone the flags that the kernel has locked.
 */
int mount_restrict(int mount, unsigned flags, uint64_t attributes);

/* Stops mounts from propagating into or out of this namespace. It fails if mounts are refused. */
int mount_make_all_private(Error *error);

/* Makes an attached mount the root and the working directory, and detaches the old root. */
int mount_pivot_to(int root);

/* Where an experiment's overlays keep what is written to them: see isolation.c. */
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
