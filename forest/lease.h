/*
 * Folders that are in use for as long as somebody holds them open. A lease is a shared flock, so
 * it ends with its holder, even after kill -9, and whoever comes later can tell what was abandoned.
 */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"

/* How the folders of one kind are named: a prefix, and up to 16 random hexadecimal digits. */
typedef struct {
    const char *prefix;
    int digits;
} LeaseNaming;

/* Opens a private folder for leases, making it if need be. It must be ours alone, and no link. */
int lease_open_private(const char *path, Error *error);

/* Makes a folder in `dir`, and returns its lease. */
int lease_create(Arena *arena, int dir, const LeaseNaming *naming, const char **name, Error *error);

/* A lease on a folder that exists, or -1 if it is gone or going. */
int lease_take(int dir, const char *name);

/* Removes a folder if nobody holds it, and says whether it did. */
bool lease_reclaim(Arena *arena, int dir, const char *name);

/* Takes a folder's name from it, whoever holds it. A sweep removes it once nobody does. */
void lease_discard(Arena *arena, int dir, const char *name);

/* Reclaims what lease_create made with this naming and what was discarded, and nothing else. */
void lease_sweep(Arena *arena, int dir, const LeaseNaming *naming);
