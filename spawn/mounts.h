/*
 * Makes a MountPlan real, in a new mount namespace. It needs Linux 5.12, for mount_setattr.
 *
 * Every source is cloned before anything is covered or made read-only, and is then attached by
 * descriptor to a place that was opened through no link.
 */
#pragma once

#include "spawn/mount_plan.h"

/* Cuts the namespace off from the host's later mounts. If mounts are refused, this fails. */
int mounts_detach(Error *error);

/* Returns a descriptor of the sandbox's root, which is also the process's root. */
int mounts_make(Arena *arena, const MountPlan *plan, Error *error);
