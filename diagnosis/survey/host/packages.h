/* Which package owns which of some files, by the host's package managers. */
#pragma once

#include "base/table.h"

typedef struct {
    const char *name; /* of the source package */
    const char *version;
} Owner;

/*
 * Each sets the value of those entries of `files` whose key a package lists, to an Owner.
 * They return false if the host has no such database.
 */
bool dpkg_find_owners(Arena *arena, const char *database, Table *files);
bool rpm_find_owners(Arena *arena, Table *files);

/* The same, but these add an entry for every file that a package lists. */
bool dpkg_list_owners(Arena *arena, const char *database, Table *files);
bool rpm_list_owners(Arena *arena, Table *files);
