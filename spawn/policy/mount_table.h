/*
 * What a command finds at each path of its sandbox: the one answer to "may it write there?".
 * Paths are absolute and free of links, as the command sees them. A file's own mode and owner are
 * no part of the answer.
 */
#pragma once

#include "base/table.h"
#include "proto/record.pb-c.h"

typedef struct {
    Arena *arena;
    Table mounts; /* a SandboxMount for each target. "/" is always one. */
} MountTable;

/* The mounts of a run. If it lists none, as for a sandbox of Bazel's, those that it implies. */
MountTable mount_table_of(Arena *arena, const Record *record);

/* The mounts that a Confinement would lead to on this host, apart from the action's own. */
MountTable mount_table_expected(Arena *arena, const Confinement *confinement);

/* The mount on which a path lies. Never NULL. */
const SandboxMount *mount_table_find(const MountTable *table, const char *path);

bool mount_table_may_write(const MountTable *table, const char *path);

/* Whether a mount shows nothing of what the host has there. */
static inline bool mount_leaves_out(const SandboxMount *mount)
{
    return mount->made_empty || mount->kind == SANDBOX_MOUNT__KIND__ABSENT;
}

/* Whether the path lies on a mount that was made empty for this run. */
bool mount_table_is_scratch(const MountTable *table, const char *path);

/* The host's path that is shown there, or NULL if none is. */
const char *mount_table_host_path(const MountTable *table, const char *path);

/* What is shown of paths that no list names. Listing "/" itself changes that. */
Confinement__Host mount_table_host(const Confinement *confinement);

/* For whoever makes the mounts. A later mount replaces an earlier one with its target. */
MountTable mount_table_new(Arena *arena, Confinement__Host host);
SandboxMount *mount_table_add(MountTable *table, SandboxMount__Kind kind, const char *source,
                              const char *target);
void mount_table_store(const MountTable *table, Record *record);
