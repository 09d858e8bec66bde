/* Looks for absolute paths in the bytes of a file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *const *paths; /* each is shorter than PATH_MAX, or is NULL and passed over */
    size_t count;
    bool small_files_only; /* those that fit in one chunk of 64 KiB */
} PathScan;

/* In the first chunk that holds any of the paths: the lowest index, and its offset; or -1. */
int path_scan_file(const char *file, const PathScan *scan, uint64_t *offset);
