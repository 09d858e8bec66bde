#include "forest/shared/cache_place.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/caller.h"
#include "base/file.h"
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

const char *cache_place_choose(Arena *arena, const Action *action, Planting planting,
                               size_t entries, Error *error)
{
    if (planting != PLANT_COPIES && caller.layer_cache)
        return caller.layer_cache;
    if (planting != PLANT_COPIES && fits_in_shared_memory(entries))
        return usual_path(arena);
    return sandbox_folder_store(arena, action, "layers", error);
}

uint64_t cache_place_bound(int dir)
{
    const char *setting = caller.layer_cache_mib;
    if (setting && *setting && !setting[strspn(setting, "0123456789")])
        return MIN(strtoull(setting, NULL, 10), UINT64_MAX >> 10) << 10;
    struct statfs room;
    if (fstatfs(dir, &room) < 0)
        return 0;
    if (room.f_type != TMPFS_MAGIC) {
        uint64_t free_kib = room.f_bavail * room.f_frsize >> 10;
        return MIN(MOST_KIB_ON_DISK, free_kib / 4);
    }
    uint64_t memory_kib = sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) >> 10);
    return MIN(MOST_KIB_IN_MEMORY, MIN(memory_kib / 16, size_kib(&room) / 8));
}

const char *cache_place_epoch(Arena *arena, int dir, Error *error)
{
    struct statfs room;
    if (fstatfs(dir, &room) == 0 && room.f_type == TMPFS_MAGIC)
        return "";
    Text boot;
    if (file_read(arena, "/proc/sys/kernel/random/boot_id", 64, &boot, error) < 0)
        return NULL;
    return boot.bytes;
}

Strings cache_place_exposed(Arena *arena)
{
    Strings folders = {0};
    strings_add(arena, &folders, usual_path(arena));
    if (caller.layer_cache)
        strings_add(arena, &folders, caller.layer_cache);
    FOR_EACH (const char *folder, folders)
        mkdir(folder, 0700); /* where we cannot, an action cannot either */
    return folders;
}
