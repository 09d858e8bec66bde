/*
 * What the actions of one build have already found out, such as the status of ten thousand shared
 * sources, or the package that owns a file of the host.
 *
 * Bazel itself looks at a source only once in a build, so the first action's findings are kept for
 * the others, in a folder that is named for the build. Whatever goes wrong, an entry is simply not
 * found. Every function takes a NULL Memo, which holds nothing.
 */
#pragma once

#include <stdbool.h>

#include "base/string_list.h"

typedef struct Memo Memo;

/* NULL if it cannot be had. Whoever makes it removes those of earlier builds from `parent`. */
Memo *memo_open(Arena *arena, const char *parent, const char *build_id);
void memo_close(Memo *memo);

/* One kind of entry. Each user of the memo defines its own, as a constant. */
typedef struct {
    const char *topic;  /* "package owner"; no two types share one */
    size_t record_size; /* of the struct that goes with each string of an entry, or 0 */
} MemoType;

/* A zeroed one only marks its name as known. */
typedef struct {
    Strings strings;
    const void *records; /* an array, with one for each string */
} MemoEntry;

/* What is known about a name, such as "/usr/bin/gcc". The first entry that is kept for it stays. */
bool memo_recall(Arena *arena, const Memo *memo, const MemoType *type, const char *name,
                 MemoEntry *out);
void memo_keep(Arena *arena, const Memo *memo, const MemoType *type, const char *name,
               const MemoEntry *entry);

/* Forgets everything, for when a source turns out to have changed. */
void memo_clear(Arena *arena, const Memo *memo);
