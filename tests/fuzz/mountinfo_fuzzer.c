#include "base/path.h"
#include "bpf/trace/mounts.h"
#include "tests/fuzz/fuzz.h"

/* Even in a table with loops, a search ends, at a mount that lies above the path. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    MountInfoList mounts =
        mounts_parse(&arena, arena_bytes(&arena, data, size < 2048 ? size : 2048), "/");
    for (size_t i = 0; i < mounts.count; i++) {
        const MountInfo *mount = &mounts.items[i], *found = mounts_covering(&mounts, mount->point);
        if (found && !path_beneath(mount->point, found->point))
            abort();
        mounts_find(&arena, &mounts, mount->device, mount->root);
    }
    return 0;
}
