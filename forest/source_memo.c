#include "forest/source_memo.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/folder.h"
#include "forest/sandbox_folder.h"

enum {
    LARGEST_ENTRY = 64 << 20
};

static void remove_all_but(Arena *arena, int dir, const char *kept)
{
    Strings names = {0};
    Error ignored; /* the next build tries again */
    folder_list(arena, dir, "", &names, &ignored);
    for (size_t i = 0; i < names.count; i++)
        if (!string_equal(names.items[i], kept))
            folder_remove(arena, dir, names.items[i], &ignored);
}

int source_memo_open(Arena *arena, const Action *action, const char *build_id)
{
    const char *path = sandbox_folder_store(arena, action, "sources", &(Error){0});
    SCOPED_FD int builds = path ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (builds < 0)
        return -1;
    const char *name = arena_printf(arena, "%016" PRIx64, XXH3_64bits(build_id, strlen(build_id)));
    if (mkdirat(builds, name, 0700) == 0)
        remove_all_but(arena, builds, name);
    return folder_open_beneath(builds, name, O_PATH | O_DIRECTORY, 0);
}

static const char *name_of(Arena *arena, uint64_t key)
{
    return arena_printf(arena, "%016" PRIx64, key);
}

/* An entry ends with its checksum, so one that is still being written is not found. */
bool source_memo_load(Arena *arena, int memo, uint64_t key, Text *out)
{
    const char *name = name_of(arena, key);
    SCOPED_FD int fd = folder_open_beneath(memo, name, O_RDONLY, 0);
    Text bytes;
    uint64_t checksum;
    if (fd < 0 || fd_read_all(arena, fd, name, LARGEST_ENTRY, &bytes, &(Error){0}) < 0 ||
        bytes.length < sizeof(checksum))
        return false;
    size_t length = bytes.length - sizeof(checksum);
    memcpy(&checksum, bytes.bytes + length, sizeof(checksum));
    if (checksum != XXH3_64bits_withSeed(bytes.bytes, length, key))
        return false;
    text_cut(&bytes, length);
    *out = bytes;
    return true;
}

void source_memo_store(Arena *arena, int memo, uint64_t key, const Text *bytes)
{
    uint64_t checksum = XXH3_64bits_withSeed(bytes->bytes, bytes->length, key);
    SCOPED_FD int fd =
        folder_open_beneath(memo, name_of(arena, key), O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (fd >= 0 && fd_write_all(fd, bytes->bytes, bytes->length) == 0)
        fd_write_all(fd, &checksum, sizeof(checksum));
}

void source_memo_clear(Arena *arena, int memo)
{
    remove_all_but(arena, memo, "");
}
