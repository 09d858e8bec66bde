/* What a file itself tells, by its bytes and its times, on this host or on a remote worker. */
#pragma once

#include "base/table.h"

typedef struct {
    const char *const *paths; /* each is shorter than PATH_MAX, or is NULL and passed over */
    size_t count;
    bool small_files_only; /* those that fit in one chunk of 64 KiB */
} PathScan;

/* In the first chunk of a file that holds any path: the lowest index, and its offset; or -1. */
int path_scan_file(const char *file, const PathScan *scan, uint64_t *offset);

/* Adds the DT_NEEDED names of an ELF file of this machine's class to a set. Any other has none. */
void needed_libraries(Arena *arena, const char *path, Table *names);

/* Tells a file that somebody put among the system's own, without asking the package database. */
bool host_file_is_handmade(Arena *arena, const char *path);

/* Whether a .pyc file was written by this machine's Python. */
bool bytecode_is_local(const char *path);
