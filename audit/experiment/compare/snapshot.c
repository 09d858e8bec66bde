#include "audit/experiment/compare/snapshot.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "base/walk.h"
#include "bazel/log/digest.h"
#include "proto/action.h"

typedef struct {
    Arena *arena;
    Snapshot snapshot;
    const Output *output; /* that is being read */
} SnapshotTaker;

static int add_file(SnapshotTaker *taker, const char *exec_path, Error *error)
{
    Arena *arena = taker->arena;
    const char *path = path_join(arena, taker->snapshot.root, exec_path);
    SnapshotFile *file = ARENA_NEW(arena, SnapshotFile);
    file->output = taker->output;
    file->target = file_read_link(arena, AT_FDCWD, path);
    if (!file->target && (errno == ENOENT || errno == ENOTDIR))
        return 0;
    /* Bazel takes a link to an input for a copy of it, wherever that input lies. */
    if (file->target && !taker->output->symlink && path_beneath(file->target, SNAPSHOT_MIRROR)) {
        file->target += strlen(SNAPSHOT_MIRROR);
        path = file->target;
    }
    table_put(arena, &taker->snapshot.files, exec_path, file);
    struct stat status;
    if (taker->output->symlink || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return 0;
    file->has_contents = true;
    file->size = status.st_size;
    file->sha256 = digest_of_file(arena, path);
    return file->sha256 ? 0 : error_errno(error, "read %s", path);
}

static int add_member(void *context, const WalkEntry *entry, Error *error)
{
    SnapshotTaker *taker = context;
    if (entry->type == DT_DIR) /* Bazel keeps no empty folder */
        return 0;
    return add_file(taker, path_join(taker->arena, output_destination(taker->output), entry->path),
                    error);
}

int snapshot_take(Arena *arena, const Action *action, const char *root, Snapshot *out, Error *error)
{
    SnapshotTaker taker = {.arena = arena, .snapshot = {.root = root}};
    FOR_EACH_OF (const Output *output, action, outputs) {
        taker.output = output;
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

int snapshot_take_like(Arena *arena, const Snapshot *model, const char *root, Snapshot *out,
                       Error *error)
{
    SnapshotTaker taker = {.arena = arena, .snapshot = {.root = root}};
    FOR_EACH_ENTRY (entry, &model->files) {
        taker.output = ((const SnapshotFile *)entry->value)->output;
        if (add_file(&taker, entry->key, error) < 0)
            return -1;
    }
    *out = taker.snapshot;
    return 0;
}

/* A log gives an empty file no digest. */
Snapshot snapshot_of_log(Arena *arena, const LoggedSpawn *spawn)
{
    Snapshot snapshot = {.root = ""};
    FOR_EACH_OF (const LoggedFile *logged, spawn, actual_outputs) {
        if (logged->folder)
            continue;
        SnapshotFile *file = ARENA_NEW(arena, SnapshotFile);
        file->target = *logged->symlink_target_path ? logged->symlink_target_path : NULL;
        file->has_contents = !file->target;
        file->size = logged->digest ? logged->digest->size_bytes : 0;
        if (file->size && digest_is_sha256(logged->digest))
            file->sha256 = logged->digest->hash;
        snapshot.only_sizes |= file->size && !file->sha256;
        table_put(arena, &snapshot.files, logged->path, file);
    }
    return snapshot;
}

static bool files_differ(const void *a, const void *b)
{
    const SnapshotFile *first = a, *second = b;
    if (!first || !second)
        return first != second;
    if (first->target && second->target && string_equal(first->target, second->target))
        return false;
    if (first->has_contents && second->has_contents)
        return first->size != second->size ||
               (first->sha256 && second->sha256 && !string_equal(first->sha256, second->sha256));
    return first->has_contents || second->has_contents || first->target || second->target;
}

bool snapshots_differ_at(const Snapshot *a, const Snapshot *b, const char *path)
{
    return files_differ(table_get(&a->files, path), table_get(&b->files, path));
}

Strings snapshots_differences(Arena *arena, const Snapshot *a, const Snapshot *b)
{
    return table_differences(arena, &a->files, &b->files, files_differ);
}
