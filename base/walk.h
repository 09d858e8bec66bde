/* Visits the leaves of a tree: whatever is not a folder, and folders that are empty. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"

typedef struct {
    const char *path; /* from the top of the tree; it lives in the arena */
    int dir;          /* the folder that holds it, and its name there */
    const char *name;
    unsigned char type; /* DT_DIR, DT_LNK, DT_REG and so on; never DT_UNKNOWN */
} WalkEntry;

typedef int WalkVisitor(void *context, const WalkEntry *entry, Error *error);

/* In path_compare's order. A link is followed only on the way to `folder` itself. */
int walk_leaves(Arena *arena, const char *folder, WalkVisitor *visit, void *context, Error *error);

/* The paths from `folder` of its leaves of one type. What cannot be read is passed over. */
Strings walk_find(Arena *arena, const char *folder, unsigned char type);
