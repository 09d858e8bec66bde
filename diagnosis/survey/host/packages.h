/* Which package owns which files, by dpkg or else by rpm. */
#pragma once

#include "base/caller.h"
#include "base/table.h"
#include "proto/diagnosis.pb-c.h"

/*
 * Sets the value of those entries of `files` whose key a package lists, to a HostPackage with the
 * source package's name and version. Returns the package manager's name, or "none".
 */
const char *packages_find_owners(Arena *arena, Table *files);

/* Every package, with every file that it lists. */
HostInventory *packages_list(Arena *arena);

HostPackage *package_new(Arena *arena, const char *name, const char *version);

static inline const char *packages_dpkg_database(void)
{
    return caller.dpkg_database ?: "/var/lib/dpkg";
}
