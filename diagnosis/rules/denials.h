/*
 * What a command was denied, and the least that would allow it.
 *
 * A path that a sandbox leaves out looks like any absent one, so this also looks at the host, and
 * is only right straight after the run.
 */
#pragma once

#include "base/table.h"
#include "proto/record.pb-c.h"

typedef struct {
    const char *kind;     /* "write", "read" or "connect" */
    const char *subject;  /* a path or an address */
    const Access *access; /* the first */
    Table programs;       /* from each that was denied to its first Access */
    const char *reason;
    /* What would allow it, in either form; both NULL if no setting would. */
    const char *flag, *profile_line;
    const char *advice; /* or NULL */
} DeniedAccess;

typedef struct {
    DeniedAccess *items;
    size_t count;
} Denials;

/* In the order in which they first happened. */
Denials denials_find(Arena *arena, const Record *record);
