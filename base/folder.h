/* Making, listing and removing folders, and opening paths without leaving one. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/string_list.h"

/* As `mkdir -p`, following links: for paths that the user named. "" is the working directory. */
int folder_make(Arena *arena, const char *path, mode_t mode, Error *error);

/* The names in a folder, sorted, without "." and "..". */
int folder_list(Arena *arena, int dir, const char *path, Strings *out, Error *error);

/* The same, where a folder that cannot be listed counts as an empty one. */
Strings folder_names(Arena *arena, int dir, const char *path);

/*
 * The one confined open: `path` is opened beneath `dir` through no link at all, or -1 is returned
 * with errno set. With O_PATH | O_NOFOLLOW, a link at the end is itself opened. "" is `dir`.
 */
int folder_open_beneath(int dir, const char *path, int flags, mode_t mode);

/* As `mkdir -p` beneath `dir`, through no link. Returns the folder as an O_PATH descriptor. */
int folder_make_beneath(int dir, const char *path, Error *error);

/*
 * Removes `name`, one entry of `dir`, with all that it holds; it may be absent. This copes with
 * folders of mode 000 and any depth, follows no link, enters no mount, and changes no file's mode.
 */
int folder_remove(Arena *arena, int dir, const char *name, Error *error);

/* The same, but it stops and returns 1 as soon as it has found more than `most` entries. */
int folder_remove_if_small(Arena *arena, int dir, const char *name, size_t most, Error *error);

/* As folder_remove, for a path. Links are followed on the way to its last component only. */
int folder_remove_path(Arena *arena, const char *path, Error *error);
