/* Where layers are kept, and how much room they may take. */
#include "forest/shared/cache.h"

#include <linux/magic.h>
#include <sys/param.h>
#include <sys/vfs.h>

#include "base/caller.h"
#include "base/file.h"
#include "forest/lease.h"
#include "forest/sandbox_folder.h"

#define SHARED_MEMORY "/dev/shm"

enum {
    MOST_KIB_IN_MEMORY = 2 << 20,
    MOST_KIB_ON_DISK = 8 << 20,
    /* A container's /dev/shm is 64 MiB, unless somebody has raised it for the build's sake. */
    SMALLEST_SHARED_MEMORY_KIB = 1 << 20,
    KIB_PER_ENTRY = 2,
};

static const char *usual_path(Arena *arena)
{
    return arena_printf(arena, SHARED_MEMORY "/spinney-%u", geteuid());
}

/* A tmpfs without a limit says 0. */
static uint64_t size_kib(const struct statfs *room)
{
    return room->f_blocks ? room->f_blocks * room->f_frsize >> 10 : UINT64_MAX;
}

static bool fits_in_shared_memory(size_t entries)
{
    struct statfs room;
    return statfs(SHARED_MEMORY, &room) == 0 && size_kib(&room) >= SMALLEST_SHARED_MEMORY_KIB &&
           entries * KIB_PER_ENTRY <= size_kib(&room) / 4;
}

static const char *choose_place(Arena *arena, const Plan *plan, Planting planting, Error *error)
{
    if (planting != PLANT_COPIES && caller.layer_cache)
        return caller.layer_cache;
    if (planting != PLANT_COPIES && fits_in_shared_memory(plan->entries.count))
        return usual_path(arena);
    return sandbox_folder_store(arena, plan->action, "layers", error);
}

int cache_open(Arena *arena, const Plan *plan, Planting planting, const Memo *memo, Cache *out,
               Error *error)
{
    const char *path = choose_place(arena, plan, planting, error);
    SCOPED_FD int fd = path ? lease_open_private(path, error) : -1;
    if (fd < 0)
        return -1;
    struct statfs room;
    bool in_memory = fstatfs(fd, &room) == 0 && room.f_type == TMPFS_MAGIC;
    Text boot = text_new(arena);
    if (!in_memory && file_read(arena, "/proc/sys/kernel/random/boot_id", 64, &boot, error) < 0)
        return -1;
    *out = (Cache){arena, path, fd_take(&fd), boot.bytes, memo, false};
    return 0;
}

uint64_t cache_bound(const Cache *cache)
{
    const char *setting = caller.layer_cache_mib;
    if (setting && *setting && !setting[strspn(setting, "0123456789")])
        return MIN(strtoull(setting, NULL, 10), UINT64_MAX >> 10) << 10;
    struct statfs room;
    if (fstatfs(cache->fd, &room) < 0)
        return 0;
    if (room.f_type != TMPFS_MAGIC) {
        uint64_t free_kib = room.f_bavail * room.f_frsize >> 10;
        return MIN(MOST_KIB_ON_DISK, free_kib / 4);
    }
    uint64_t memory_kib = sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) >> 10);
    return MIN(MOST_KIB_IN_MEMORY, MIN(memory_kib / 16, size_kib(&room) / 8));
}

Strings cache_exposed_folders(Arena *arena)
{
    Strings folders = {0};
    strings_add(arena, &folders, usual_path(arena));
    if (caller.layer_cache)
        strings_add(arena, &folders, caller.layer_cache);
    FOR_EACH (const char *folder, folders)
        mkdir(folder, 0700); /* where we cannot, an action cannot either */
    return folders;
}
