/*
 * The host's files that actions used, by package and version.
 *
 * Note each Record's files, take the inventory once on the machine that ran them, and store it.
 * Its index, made on any machine, lets `diagnose` add the host-dependency notes.
 */
#pragma once

#include "base/memo.h"
#include "diagnosis/layout.h"

typedef struct HostIndex HostIndex;

/* A zeroed one is empty. */
typedef struct {
    Table programs;             /* from each file to a program that used it */
    const Memo *memo;           /* the build's, which spares asking about a file twice; or NULL */
    const HostIndex *elsewhere; /* the packages of the machine that they are on, if not this one */
} HostFiles;

/* Whether an access read a file of the host. `touched` has the Record's Survey.touched by path. */
bool inventory_counts(const Layout *layout, const Table *touched, const Access *access);

/* Adds the files that a surveyed Record read. Nothing is borrowed from the Record. */
void inventory_note(Arena *arena, HostFiles *files, const Record *record);

/* Asks dpkg, or else rpm. Files that neither owns are grouped by folder. */
HostInventory *inventory_take(Arena *arena, const HostFiles *files);

/* It has the packages' names and versions. A file that it lacks is never called unowned. */
const HostIndex *inventory_index(Arena *arena, const HostInventory *inventory);

/* Makes an index, which may be NULL so far, know an inventory's files too. Nothing is borrowed. */
HostIndex *inventory_index_add(Arena *arena, HostIndex *index, const HostInventory *inventory);

/* The package or folder that holds a file, or NULL. */
const HostPackage *inventory_owner(const HostIndex *index, const char *file);

/* Without a package manager, no file can be called unowned. */
bool inventory_has_manager(const HostIndex *index);
