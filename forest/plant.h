/* Makes a plan's entries in a folder. Nothing is ever written through a link, or over anything. */
#pragma once

#include "forest/inputs.h"

/* What an entry with a source becomes. For all but links, the entries are from sources_inspect. */
typedef enum {
    PLANT_LINKS,
    PLANT_COPIES, /* reflinks, where the file system has them */
    PLANT_STUBS,  /* for an overlay; see shared/stub.h */
} Planting;

int plant_entries(Arena *arena, int root, const char *exec_root, const Inputs *entries,
                  Planting planting, Error *error);

/* Makes one new file. Fails with errno. */
int plant_bytes(int dir, const char *path, mode_t mode, const void *bytes, size_t length);
