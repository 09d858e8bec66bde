/*
 * A stub is a file without data that has its source's size, mode and time. Two attributes tell an
 * overlay to read the data from a path in a data-only layer, as composefs does. So any file can be
 * shown under any name as a regular file, with no copy, no privilege and no change to the source.
 */
#pragma once

#include "forest/sources.h"

/* Turns an open, empty file into a stub. `redirect` starts with "/". Fails with errno. */
int stub_make(int fd, off_t size, const char *redirect);

/*
 * Finds out by trying whether stubs in the private folder `path`, open as `dir`, work on this
 * kernel. The error says why not. The answer is kept in that folder. `only_last` says whether a
 * stub in any lower layer but the last gives EPERM.
 */
int stub_probe(Arena *arena, int dir, const char *path, bool *only_last, Error *error);

/*
 * Chooses the host's folders that serve as data-only layers, in the order in which they must be
 * mounted, and sets `redirect` in each SourceFile that a stub can stand for. `cache` is the folder
 * of the other lower layers.
 */
int data_roots_assign(Arena *arena, const Inputs *entries, const char *cache, Strings *out,
                      Error *error);
