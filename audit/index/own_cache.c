#include "audit/index/own_cache.h"

#include <sys/stat.h>

#include "base/path.h"
#include "base/walk.h"
#include "bazel/names/stores.h"

typedef struct {
    const char *path;
    time_t used; /* Bazel sets a file's mtime whenever it uses it */
    uint64_t bytes;
} CachedFile;

static int compare_latest_first(const void *left, const void *right)
{
    return COMPARE(((const CachedFile *)right)->used, ((const CachedFile *)left)->used);
}

void own_cache_trim(Arena *arena, const char *output_base, uint64_t most_bytes)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const char *folder = path_join(&scratch, output_base, STORE_RESULTS);
    struct stat top, status;
    if (lstat(folder, &top) < 0 || !S_ISDIR(top.st_mode))
        return;
    LIST(CachedFile) files = {0};
    FOR_EACH (const char *member, walk_find(&scratch, folder, DT_REG)) {
        const char *path = path_join(&scratch, folder, member);
        if (lstat(path, &status) == 0 && status.st_dev == top.st_dev)
            LIST_ADD(&scratch, &files,
                     (CachedFile){path, status.st_mtime, (uint64_t)status.st_blocks * S_BLKSIZE});
    }
    LIST_SORT(files, compare_latest_first);
    uint64_t bytes = 0;
    FOR_EACH (const CachedFile *file, files)
        if ((bytes += file->bytes) > most_bytes)
            unlink(file->path);
}
