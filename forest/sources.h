/* The files behind a plan's entries, for a forest of real files. */
#pragma once

#include <sys/stat.h>

#include "base/memo.h"
#include "forest/plan.h"

/* How the staged files differ from their sources. A zeroed one changes nothing. */
typedef struct {
    /* Files that were not generated are executable, and have the other group-write bit. */
    bool other_modes;
    /* Every file is decades older, and the newer of two is then the older. */
    bool reversed_times;
} FileChanges;

typedef struct {
    Input input; /* its source is absolute, and free of links */
    const char *spelt_source;
    mode_t source_mode;
    /* As it is to be staged. */
    mode_t mode;
    off_t size;
    struct timespec modified;
    /* Of the source. While these stay the same, so do its contents. */
    struct timespec changed;
    ino_t inode;
    /* The end of the source's path, from the data root that holds it; see shared/stub.h. */
    const char *redirect;
} SourceFile;

/*
 * The plan's entries, in their order, with a SourceFile for each that has a source. Links are
 * followed, and a source that is a folder gives an entry for all that it holds. A link within one
 * that leads nowhere, or back to a folder above it, stays a link. Each source is looked at anew,
 * unless it is in `memo`, which may be NULL.
 */
int sources_inspect(Arena *arena, const Plan *plan, const FileChanges *changes, const Memo *memo,
                    Inputs *out, Error *error);

/* Fails if the source of one of these entries no longer has the size and mode that it had. */
int sources_confirm(Arena *arena, const char *exec_root, const Inputs *entries, Error *error);

static inline bool input_has_file(const Input *entry)
{
    return !entry->directory && input_source(entry);
}

/* For an entry from sources_inspect: its SourceFile, or NULL if it has no source. */
static inline SourceFile *source_file_of(const Input *entry)
{
    return input_has_file(entry) ? (SourceFile *)entry : NULL;
}

/*
 * The plan's entries for a forest of links, where a source whose real place is in one of `folders`
 * is taken from beneath `mirror` instead.
 */
Inputs sources_mirror(Arena *arena, const Plan *plan, const Strings *folders, const char *mirror);
