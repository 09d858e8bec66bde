/*
 * The kernel's mount API, in the few forms that a sandbox uses. Each fails as a system call does,
 * with errno, and every descriptor is close-on-exec. The C library has wrappers only from glibc
 * 2.36 on, and its <sys/mount.h> clashes with the kernel's header, so none is used.
 */
#pragma once

#include <linux/mount.h>
#include <stdint.h>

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

/* Stops mounts from propagating into or out of this namespace. */
int mount_make_all_private(void);

/* Makes an attached mount the root and the working directory, and detaches the old root. */
int mount_pivot_to(int root);
