#include "forest/shared/checksums.h"

#include <fcntl.h>
#include <limits.h>
#include <xxhash.h>

#include "base/folder.h"

typedef struct {
    Arena *arena;
    int tree;
    char folder[PATH_MAX]; /* that of the last line, and open once a file in it was asked for */
    size_t folder_length;
    int folder_fd;
    Checksums checksums;
} Summer;

static void summer_close(Summer *summer)
{
    fd_close(&summer->folder_fd);
}

static void add_facts(uint64_t *sum, mode_t mode, off_t size, struct timespec modified)
{
    uint64_t facts[] = {mode, size, modified.tv_sec, modified.tv_nsec};
    *sum = XXH3_64bits_withSeed(facts, sizeof(facts), *sum);
}

static int add_status(uint64_t *sum, int dir, const char *path, bool is_stub)
{
    struct stat status;
    if (fstatat(dir, path, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
        return -1;
    add_facts(sum, status.st_mode, status.st_size, status.st_mtim);
    if (!is_stub)
        *sum = XXH3_64bits_withSeed(&status.st_ctim, sizeof(status.st_ctim), *sum);
    return 0;
}

static int add_path(Summer *summer, const char *path)
{
    PathSum stored = {.path = string_hash(0, path)};
    if (add_status(&stored.status, summer->tree, path, false) < 0)
        return -1;
    LIST_ADD(summer->arena, &summer->checksums.paths, stored);
    return 0;
}

/* Enters the folder that is the first `length` bytes of `path`, adding each new one on the way. */
static int enter_folder(Summer *summer, const char *path, size_t length)
{
    char *folder = summer->folder;
    size_t old_length = summer->folder_length;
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

    fd_close(&summer->folder_fd);
    memcpy(folder, path, length);
    folder[length] = '\0';
    summer->folder_length = length;
    for (size_t end = old_name_ends_there ? same + 1 : same; end <= length; end++) {
        char byte = folder[end];
        if (byte && byte != '/')
            continue;
        folder[end] = '\0';
        int result = add_path(summer, folder);
        folder[end] = byte;
        if (result < 0)
            return -1;
    }
    return 0;
}

static int add_line(Summer *summer, const char *line, ChecksumExtent extent)
{
    const char *path = line + 1;
    if (*line == LINE_FOLDER)
        return enter_folder(summer, path, strlen(path));
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (enter_folder(summer, path, slash ? slash - path : 0) < 0)
        return -1;
    if (*line == LINE_EMPTY_FILE)
        return add_path(summer, path);
    if (*line != LINE_FILE || extent == CHECKSUM_FOLDERS)
        return 0;
    int *folder = &summer->folder_fd;
    if (*folder < 0 &&
        (*folder = folder_open_beneath(summer->tree, summer->folder, O_PATH | O_DIRECTORY, 0)) < 0)
        return -1;
    return add_status(&summer->checksums.files, *folder, name, extent == CHECKSUM_STUBS);
}

static int compare_paths(const void *left, const void *right)
{
    const PathSum *a = left, *b = right;
    return COMPARE(a->path, b->path);
}

int checksums_take(Arena *arena, int tree, const Text *manifest, ChecksumExtent extent,
                   Checksums *out)
{
    SCOPED(summer_close) Summer summer = {.arena = arena, .tree = tree, .folder_fd = -1};
    if (add_path(&summer, "") < 0)
        return -1;
    for (ManifestCursor at = manifest_lines(manifest); at.line < at.end; manifest_skip_line(&at))
        if (add_line(&summer, at.line, extent) < 0)
            return -1;
    LIST_SORT(summer.checksums.paths, compare_paths);
    *out = summer.checksums;
    return 0;
}

bool checksums_have_same_folders(const Checksums *a, const Checksums *b)
{
    return a->paths.count == b->paths.count &&
           memcmp(a->paths.items, b->paths.items, a->paths.count * sizeof(PathSum)) == 0;
}

bool checksums_hold_at(int tree, const Checksums *checksums, const Table *paths)
{
    FOR_EACH_ENTRY (entry, paths) {
        PathSum now = {.path = XXH3_64bits(entry->key, entry->length)};
        const PathSum *stored = bsearch(&now, checksums->paths.items, checksums->paths.count,
                                        sizeof(now), compare_paths);
        if (stored &&
            (add_status(&now.status, tree, entry->key, false) < 0 || now.status != stored->status))
            return false;
    }
    return true;
}

Text checksums_encode(Arena *arena, const Checksums *checksums)
{
    Text bytes = text_new(arena);
    text_add_bytes(&bytes, checksums->paths.items, checksums->paths.count * sizeof(PathSum));
    text_add_bytes(&bytes, &checksums->files, sizeof(checksums->files));
    return bytes;
}

bool checksums_decode(const Text *bytes, Checksums *out)
{
    if (bytes->length % sizeof(PathSum) != sizeof(out->files))
        return false;
    *out = (Checksums){.paths = {(PathSum *)bytes->bytes, bytes->length / sizeof(PathSum)}};
    memcpy(&out->files, out->paths.items + out->paths.count, sizeof(out->files));
    return true;
}

uint64_t checksums_of_stubs(const Inputs *entries)
{
    uint64_t sum = 0;
    FOR_EACH (const Input *entry, *entries) {
        const SourceFile *file = source_file_of(entry);
        if (file)
            add_facts(&sum, file->mode, file->size, file->modified);
    }
    return sum;
}
