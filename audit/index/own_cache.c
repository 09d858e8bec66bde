#include "audit/index/own_cache.h"

#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/list.h"
#include "base/path.h"
#include "bazel/names/stores.h"

typedef struct {
    const char *path;
    time_t used; /* Bazel sets a file's mtime whenever it uses it */
    uint64_t bytes;
} CachedFile;

static int compare_latest_first(const void *left, const void *right)
{
    const CachedFile *a = left, *b = right;
    return (a->used < b->used) - (a->used > b->used);
}

void own_cache_trim(Arena *arena, const char *output_base, uint64_t most_bytes)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    char *roots[] = {(char *)path_join(&scratch, output_base, STORE_RESULTS), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (!walk)
        return;
    CachedFile *files = ARENA_ARRAY(&scratch, CachedFile, 0);
    size_t count = 0;
    for (const FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F)
            ARENA_PUSH(&scratch, files, count,
                       (CachedFile){arena_string(&scratch, entry->fts_path),
                                    entry->fts_statp->st_mtime,
                                    (uint64_t)entry->fts_statp->st_blocks * S_BLKSIZE});
    fts_close(walk);

    qsort(files, count, sizeof(*files), compare_latest_first);
    uint64_t bytes = 0;
    FOR_EACH_IN (const CachedFile *file, files, count)
        if ((bytes += file->bytes) > most_bytes)
            unlink(file->path);
}
