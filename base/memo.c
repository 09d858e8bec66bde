#include "base/memo.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/folder.h"

enum {
    LARGEST_ENTRY = 64 << 20
};

struct Memo {
    int folder;
};

static void remove_all_but(Arena *arena, int dir, const char *kept)
{
    FOR_EACH (const char *name, folder_names(arena, dir, ""))
        if (!string_equal(name, kept))
            folder_remove(arena, dir, name, &(Error){0}); /* the next build tries again */
}

static uint64_t key_of(const char *topic, const char *name)
{
    return string_hash(string_hash(0, topic), name);
}

static const char *name_of(Arena *arena, uint64_t key)
{
    return arena_printf(arena, "%016" PRIx64, key);
}

Memo *memo_open(Arena *arena, const char *parent, const char *build_id)
{
    SCOPED_FD int builds = parent ? open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (builds < 0)
        return NULL;
    const char *name = name_of(arena, key_of("build", build_id));
    if (mkdirat(builds, name, 0700) == 0)
        remove_all_but(arena, builds, name);
    Memo *memo = ARENA_NEW(arena, Memo);
    memo->folder = folder_open_beneath(builds, name, O_PATH | O_DIRECTORY, 0);
    return memo->folder < 0 ? NULL : memo;
}

void memo_close(Memo *memo)
{
    if (memo)
        fd_close(&memo->folder);
}

/* An entry ends with its checksum, so one that is still being written is not found. */
static bool load(Arena *arena, const Memo *memo, uint64_t key, Text *out)
{
    const char *name = name_of(arena, key);
    SCOPED_FD int fd = folder_open_beneath(memo->folder, name, O_RDONLY, 0);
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

static void store(Arena *arena, const Memo *memo, uint64_t key, const Text *bytes)
{
    uint64_t checksum = XXH3_64bits_withSeed(bytes->bytes, bytes->length, key);
    SCOPED_FD int fd =
        folder_open_beneath(memo->folder, name_of(arena, key), O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (fd >= 0 && fd_write_all(fd, bytes->bytes, bytes->length) == 0)
        fd_write_all(fd, &checksum, sizeof(checksum));
}

/* The bytes of an entry are the number of its strings, its records, and each string with a NUL. */
void memo_keep(Arena *arena, const Memo *memo, const MemoType *type, const char *name,
               const MemoEntry *entry)
{
    if (!memo)
        return;
    uint64_t count = entry->strings.count;
    Text bytes = text_new(arena);
    text_add_bytes(&bytes, &count, sizeof(count));
    if (count && type->record_size)
        text_add_bytes(&bytes, entry->records, count * type->record_size);
    FOR_EACH (const char *string, entry->strings)
        text_add_bytes(&bytes, string, strlen(string) + 1);
    store(arena, memo, key_of(type->topic, name), &bytes);
}

bool memo_recall(Arena *arena, const Memo *memo, const MemoType *type, const char *name,
                 MemoEntry *out)
{
    Text bytes;
    uint64_t count;
    if (!memo || !load(arena, memo, key_of(type->topic, name), &bytes) ||
        bytes.length < sizeof(count))
        return false;
    memcpy(&count, bytes.bytes, sizeof(count));
    if (count > (bytes.length - sizeof(count)) / (type->record_size + 1))
        return false;
    MemoEntry entry = {.records = bytes.bytes + sizeof(count)};
    const char *end = bytes.bytes + bytes.length;
    for (const char *at = bytes.bytes + sizeof(count) + count * type->record_size; at < end;
         at += strlen(at) + 1)
        strings_add(arena, &entry.strings, at);
    if (entry.strings.count != count)
        return false;
    *out = entry;
    return true;
}

void memo_clear(Arena *arena, const Memo *memo)
{
    if (memo)
        remove_all_but(arena, memo->folder, "");
}
