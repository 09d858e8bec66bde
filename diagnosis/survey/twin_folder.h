/*
 * The twin of a folder of the forest: the folders of the real tree whose files would be in it if
 * they were declared. For the survey and for --discover; this looks at files.
 */
#pragma once

#include "diagnosis/layout.h"

typedef struct {
    Access__Type type; /* FILE, FOLDER, or UNKNOWN if there is none */
    const char *name;  /* in the tree */
    const char *real;
} TwinEntry;

typedef struct {
    const char *path; /* the exec path */
    TwinEntry *places;
    size_t place_count;  /* 0 if it has no twin */
    size_t lookups_left; /* before it is cheaper to list it */
    bool listed;
    Table names; /* once listed */
} TwinFolder;

/* `known` remembers the folders of one Layout, by exec path. */
TwinFolder *twin_folder(Layout *layout, Table *known, const char *path, size_t length);

/* What the twin has under a name. After a few calls the folder is listed, and misses are free. */
TwinEntry twin_folder_find(Arena *arena, TwinFolder *folder, const char *name);

/* The names in the twin, as the keys of a table. */
const Table *twin_folder_names(Arena *arena, TwinFolder *folder);
