/*
 * Mount namespaces that the action makes for itself. A path in one is carried over into the
 * sandbox's by way of its file system, so that a bind mount hides nothing.
 */
#pragma once

#include <stdint.h>

#include "base/list.h"

typedef struct {
    uint32_t id, parent;
    uint32_t device;   /* major << 20 | minor, as in the kernel */
    const char *point; /* where it is mounted */
    const char *root;  /* which folder of its file system it shows */
    const char *file_system;
} MountInfo;

typedef LIST(MountInfo) MountInfoList;

/* Reads /proc/PID/mountinfo, whose mount points start at that process's `root`. */
MountInfoList mounts_parse(Arena *arena, const char *mountinfo, const char *root);

/* The mount that a path free of links lies on, or NULL. */
const MountInfo *mounts_covering(const MountInfoList *mounts, const char *path);

/* Where `mounts` show the given path of a file system, or NULL if nowhere. */
const char *mounts_find(Arena *arena, const MountInfoList *mounts, uint32_t device,
                        const char *inner);
