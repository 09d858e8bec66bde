#include "audit/experiment/compare/snapshot.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "forest/walk.h"
#include "proto/action.h"

typedef struct {
    Arena *arena;
    Snapshot snapshot;
    const char *mirror;
    const Output *output; /* that is being read */
    XXH3_state_t *hash;
} SnapshotTaker;

static int hash_contents(SnapshotTaker *taker, const char *path, SnapshotFile *file, Error *error)
{
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "open %s", path);
    char block[64 << 10];
    ssize_t count;
    XXH3_128bits_reset(taker->hash);
    while ((count = fd_read_fully(fd, block, sizeof(block))) > 0)
        XXH3_128bits_update(taker->hash, block, count);
    if (count < 0)
        return error_errno(error, "read %s", path);
    file->has_contents = true;
    file->contents = XXH3_128bits_digest(taker->hash);
    return 0;
}

static int add_file(SnapshotTaker *taker, const char *exec_path, Error *error)
{
    Arena *arena = taker->arena;
    const char *path = path_join(arena, taker->snapshot.root, exec_path);
    SnapshotFile *file = ARENA_NEW(arena, SnapshotFile);
    file->output = taker->output;
    file->target = file_read_link(arena, AT_FDCWD, path);
    /* Bazel takes a link to an input for a copy of it, wherever that input lies. */
    if (file->target && !taker->output->symlink && path_beneath(file->target, taker->mirror)) {
        file->target += strlen(taker->mirror);
        path = file->target;
    }
    table_insert(arena, &taker->snapshot.files, exec_path, NULL)->value = file;
    struct stat status;
    if (taker->output->symlink || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return 0;
    return hash_contents(taker, path, file, error);
}

static int add_member(void *context, const WalkEntry *entry, Error *error)
{
    SnapshotTaker *taker = context;
    if (entry->type == DT_DIR) /* Bazel keeps no empty folder */
        return 0;
    return add_file(taker, path_join(taker->arena, output_destination(taker->output), entry->path),
                    error);
}

static void free_hash(XXH3_state_t **hash)
{
    XXH3_freeState(*hash);
}

int snapshot_take(Arena *arena, const Action *action, const char *root, const char *mirror,
                  Snapshot *out, Error *error)
{
    SCOPED(free_hash) XXH3_state_t *hash = XXH3_createState();
    if (!hash)
        arena_exhausted(arena);
    SnapshotTaker taker = {
        .arena = arena, .snapshot = {.root = root}, .mirror = mirror, .hash = hash};
    for (size_t i = 0; i < action->n_outputs; i++) {
        taker.output = action->outputs[i];
        const char *exec_path = output_destination(taker.output);
        const char *path = path_join(arena, root, exec_path);
        struct stat status;
        if (lstat(path, &status) < 0)
            continue;
        int result = S_ISDIR(status.st_mode) ? walk_leaves(arena, path, add_member, &taker, error)
                                             : add_file(&taker, exec_path, error);
        if (result < 0)
            return -1;
    }
    *out = taker.snapshot;
    return 0;
}

bool snapshots_differ_at(const Snapshot *a, const Snapshot *b, const char *path)
{
    const SnapshotFile *first = table_get(&a->files, path);
    const SnapshotFile *second = table_get(&b->files, path);
    if (!first || !second)
        return first != second;
    if (first->target && second->target && string_equal(first->target, second->target))
        return false;
    if (first->has_contents && second->has_contents)
        return !XXH128_isEqual(first->contents, second->contents);
    return first->has_contents || second->has_contents || first->target || second->target;
}

bool snapshots_differ(const Snapshot *a, const Snapshot *b)
{
    if (a->files.count != b->files.count)
        return true;
    for (size_t i = 0; i < a->files.count; i++)
        if (snapshots_differ_at(a, b, a->files.entries[i].key))
            return true;
    return false;
}
