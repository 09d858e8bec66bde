/* The formats that difference.c knows. Each takes two regular files that are known to differ. */
#pragma once

#include "audit/experiment/compare/difference.h"

typedef struct {
    int fds[2];
} FilePair;

/* Finds the first difference within one run of bytes in each file. False if they are equal. */
bool bytes_compare(const FilePair *files, const uint64_t starts[2], const uint64_t lengths[2],
                   Difference *out);

/* These two fill in the difference and return true, if both files are of their format. */
bool elf_compare(Arena *arena, const FilePair *files, Difference *out);
bool rpm_compare(Arena *arena, const FilePair *files, Difference *out);

typedef enum {
    ARCHIVE_IS_NONE,    /* or is damaged or over the budget, or only the packing differs */
    ARCHIVE_DESCRIBED,  /* the difference is in the list of members, and is filled in */
    ARCHIVE_HAS_MEMBER, /* it is in a member, which has been unpacked */
} ArchiveDifference;

/*
 * For zip, jar, tar, ar and cpio files, and for gzip, bzip2, xz and zstd around anything. `member`
 * is two empty files. `budget` is how many more bytes may be unpacked, and is counted down.
 */
ArchiveDifference archive_compare(Arena *arena, const FilePair *files, const FilePair *member,
                                  int64_t *budget, Difference *out);
