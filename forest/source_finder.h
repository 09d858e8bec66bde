/* Finds where sources really are, with about one system call for each. */
#pragma once

#include <sys/stat.h>

#include "base/table.h"
#include "base/text.h"

typedef struct {
    Arena *arena;
    const char *exec_root;
    int root;
    Table real_folders; /* by their absolute paths as spelt */
    /* Neighbours in a plan nearly always share a folder, so the last one stays open. */
    Text spelt_folder;
    const char *real_folder;
    int folder;
} SourceFinder;

SourceFinder source_finder_new(Arena *arena, const char *exec_root);
void source_finder_close(SourceFinder *finder);

/* As realpath and stat, of a path under the execroot unless it is absolute. NULL with errno set. */
const char *source_finder_find(SourceFinder *finder, const char *source, struct stat *status);
