#include "forest/shared/seal.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/folder.h"
#include "forest/shared/manifest.h"
#include "forest/sources.h"

typedef struct {
    Arena *arena;
    int tree;
    char folder[PATH_MAX]; /* that of the last line, and open once a file in it was asked for */
    size_t folder_length;
    int folder_fd;
    Seal seal;
} Sealer;

static void sealer_close(Sealer *sealer)
{
    fd_close(&sealer->folder_fd);
}

static void add_facts(uint64_t *sum, mode_t mode, off_t size, struct timespec modified)
{
    uint64_t facts[] = {mode, size, modified.tv_sec, modified.tv_nsec};
    *sum = XXH3_64bits_withSeed(facts, sizeof(facts), *sum);
}

static int add_status(uint64_t *sum, int dir, const char *path)
{
    struct stat status;
    if (fstatat(dir, path, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
        return -1;
    add_facts(sum, status.st_mode, status.st_size, status.st_mtim);
    return 0;
}

static int add_path(Sealer *sealer, const char *path)
{
    SealedPath sealed = {.path = XXH3_64bits(path, strlen(path))};
    if (add_status(&sealed.status, sealer->tree, path) < 0)
        return -1;
    ARENA_PUSH(sealer->arena, sealer->seal.paths, sealer->seal.count, sealed);
    return 0;
}

/* Enters the folder that is the first `length` bytes of `path`, adding each new one on the way. */
static int enter_folder(Sealer *sealer, const char *path, size_t length)
{
    char *folder = sealer->folder;
    size_t old_length = sealer->folder_length;
    if (length == old_length && memcmp(folder, path, length) == 0)
        return 0;
    if (length >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    size_t same = 0;
    while (same < length && same < old_length && folder[same] == path[same])
        same++;
    bool old_name_ends_there = same == old_length || folder[same] == '/';

    fd_close(&sealer->folder_fd);
    memcpy(folder, path, length);
    folder[length] = '\0';
    sealer->folder_length = length;
    for (size_t end = old_name_ends_there ? same + 1 : same; end <= length; end++) {
        char byte = folder[end];
        if (byte && byte != '/')
            continue;
        folder[end] = '\0';
        int result = add_path(sealer, folder);
        folder[end] = byte;
        if (result < 0)
            return -1;
    }
    return 0;
}

static int add_file(Sealer *sealer, const char *name)
{
    if (sealer->folder_fd < 0)
        sealer->folder_fd =
            folder_open_beneath(sealer->tree, sealer->folder, O_PATH | O_DIRECTORY, 0);
    return sealer->folder_fd < 0 ? -1 : add_status(&sealer->seal.files, sealer->folder_fd, name);
}

static int add_line(Sealer *sealer, const char *line, SealExtent extent)
{
    const char *path = line + 1;
    if (*line == LINE_FOLDER)
        return enter_folder(sealer, path, strlen(path));
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (enter_folder(sealer, path, slash ? slash - path : 0) < 0)
        return -1;
    if (*line == LINE_EMPTY_FILE)
        return add_path(sealer, path);
    if (*line == LINE_FILE && extent == SEAL_ALL)
        return add_file(sealer, name);
    return 0;
}

static int compare_paths(const void *left, const void *right)
{
    const SealedPath *a = left, *b = right;
    return (a->path > b->path) - (a->path < b->path);
}

int seal_take(Arena *arena, int tree, const Text *manifest, SealExtent extent, Seal *out)
{
    SCOPED(sealer_close) Sealer sealer = {.arena = arena, .tree = tree, .folder_fd = -1};
    if (add_path(&sealer, "") < 0)
        return -1;
    for (ManifestCursor at = manifest_lines(manifest); at.line < at.end; manifest_skip_line(&at))
        if (add_line(&sealer, at.line, extent) < 0)
            return -1;
    qsort(sealer.seal.paths, sealer.seal.count, sizeof(SealedPath), compare_paths);
    *out = sealer.seal;
    return 0;
}

bool seal_has_same_folders(const Seal *a, const Seal *b)
{
    return a->count == b->count && memcmp(a->paths, b->paths, a->count * sizeof(SealedPath)) == 0;
}

bool seal_holds_at(int tree, const Seal *seal, const Table *paths)
{
    for (const TableEntry *entry = paths->entries; entry < paths->entries + paths->count; entry++) {
        SealedPath now = {.path = XXH3_64bits(entry->key, entry->length)};
        const SealedPath *sealed =
            bsearch(&now, seal->paths, seal->count, sizeof(now), compare_paths);
        if (sealed &&
            (add_status(&now.status, tree, entry->key) < 0 || now.status != sealed->status))
            return false;
    }
    return true;
}

Text seal_encode(Arena *arena, const Seal *seal)
{
    Text bytes = text_new(arena);
    text_add_bytes(&bytes, seal->paths, seal->count * sizeof(SealedPath));
    text_add_bytes(&bytes, &seal->files, sizeof(seal->files));
    return bytes;
}

bool seal_decode(const Text *bytes, Seal *out)
{
    Seal seal = {.paths = (SealedPath *)bytes->bytes, .count = bytes->length / sizeof(SealedPath)};
    if (bytes->length % sizeof(SealedPath) != sizeof(seal.files))
        return false;
    memcpy(&seal.files, seal.paths + seal.count, sizeof(seal.files));
    *out = seal;
    return true;
}

uint64_t seal_of_stubs(const Inputs *entries)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < entries->count; i++) {
        const SourceFile *file = source_file_of(entries->items[i]);
        if (file)
            add_facts(&sum, file->mode, file->size, file->modified);
    }
    return sum;
}
