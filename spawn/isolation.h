/*
 * Turns a sandbox's mounts into those of an experiment, which must change nothing on the host and
 * reach nobody there.
 *
 * A read-only bind is not enough, since sockets, FIFOs and devices still work through it. So the
 * host is shown through overlays, which give each of them a new inode that nobody listens on. What
 * was writable gets an upper folder that goes with the sandbox. Every path stays where it was.
 */
#pragma once

#include "spawn/mount_plan.h"

typedef struct {
    const char *mountinfo; /* the text of the host's /proc/self/mountinfo */
    const char *sandbox;   /* the sandbox's own folder: binds from there stay as they are */
    /*
     * Some file systems cannot be a layer of an overlay. Such a folder is left out, unless it holds
     * one of these paths or lies in one: then the sandbox cannot be made.
     */
    Strings vital;
} Isolation;

/* The result has an empty root, and its mounts are in the order in which to make them. */
MountPlan isolation_plan(Arena *arena, const MountPlan *plan, const Isolation *isolation);
