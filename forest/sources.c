#include "forest/sources.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/table.h"
#include "bazel/names/exec_root.h"

enum {
    MOST_LINKS = 40,
    DEEPEST_FOLDER = 400, /* within one source; this also ends a cycle of links */
};

typedef struct {
    Arena *arena;
    const char *exec_root;
    const FileChanges *changes;
    Inputs found;
    int root;
    Table real_folders; /* by their absolute paths as spelt */
    /* Neighbours in a plan nearly always share a folder, so the last one stays open. */
    Text spelt_folder;
    const char *real_folder;
    int folder;
} Inspector;

static void inspector_close(Inspector *inspector)
{
    fd_close(&inspector->root);
    fd_close(&inspector->folder);
}

static int open_real_folder(const Inspector *inspector, const char *path)
{
    return folder_open_beneath(inspector->root, path + 1, O_PATH | O_DIRECTORY, 0);
}

/*
 * A folder's path without links, or NULL with errno set. realpath asks about every component, but
 * usually the parent is known and the last one is no link. If that was so, `*fd` gets the folder.
 */
static const char *resolve_folder(Inspector *inspector, const char *path, int *fd)
{
    Arena *arena = inspector->arena;
    const char *real = string_equal(path, "/") ? path : table_get(&inspector->real_folders, path);
    if (real)
        return real;
    SCOPED_FD int unused = -1;
    const char *parent = resolve_folder(inspector, path_parent(arena, path), &unused);
    if (!parent)
        return NULL;
    real = path_normalize(arena, path_join(arena, parent, path_name(path)));
    if ((*fd = open_real_folder(inspector, real)) < 0) {
        char buffer[PATH_MAX];
        if (!realpath(real, buffer))
            return NULL;
        real = arena_string(arena, buffer);
    }
    table_insert(arena, &inspector->real_folders, path, NULL)->value = (void *)real;
    return real;
}

/* `length` bytes of a source are its folder, with the slash. */
static int enter_folder(Inspector *inspector, const char *source, size_t length)
{
    Text *spelt = &inspector->spelt_folder;
    if (inspector->folder >= 0 && spelt->length == length && !memcmp(spelt->bytes, source, length))
        return 0;
    text_cut(spelt, 0);
    text_add_bytes(spelt, source, length);
    fd_close(&inspector->folder);

    Arena *arena = inspector->arena;
    const char *path = path_parent(arena, path_join(arena, inspector->exec_root, source));
    if (!(inspector->real_folder = resolve_folder(inspector, path, &inspector->folder)))
        return -1;
    if (inspector->folder < 0)
        inspector->folder = open_real_folder(inspector, inspector->real_folder);
    return inspector->folder;
}

/* Where a source really is, or NULL with errno set. */
static const char *locate(Inspector *inspector, const char *source, struct stat *status)
{
    Arena *arena = inspector->arena;
    const char *name = path_name(source);
    if (enter_folder(inspector, source, name - source) < 0 ||
        fstatat(inspector->folder, *name ? name : ".", status, AT_SYMLINK_NOFOLLOW) < 0)
        return NULL;
    const char *real = path_join(arena, inspector->real_folder, name);
    for (int links = 0; S_ISLNK(status->st_mode); links++) {
        errno = ELOOP;
        const char *target = links < MOST_LINKS ? file_read_link(arena, AT_FDCWD, real) : NULL;
        if (!target)
            return NULL;
        target = path_join(arena, path_parent(arena, real), target);
        SCOPED_FD int unused = -1;
        const char *folder = resolve_folder(inspector, path_parent(arena, target), &unused);
        if (!folder || lstat(real = path_join(arena, folder, path_name(target)), status) < 0)
            return NULL;
    }
    return real;
}

static void add_file(Inspector *inspector, const Input *entry, const char *real,
                     const struct stat *status, bool generated)
{
    const FileChanges *changes = inspector->changes;
    SourceFile *file = ARENA_NEW(inspector->arena, SourceFile);
    *file = (SourceFile){
        .input = *entry,
        .mode = status->st_mode & (S_IFMT | (changes->read_only ? 0555 : 0777)),
        .size = status->st_size,
        .modified = status->st_mtim,
        .changed = status->st_ctim,
        .inode = status->st_ino,
    };
    file->input.origin_case = INPUT__ORIGIN_SOURCE;
    file->input.source = real;
    file->modified.tv_sec -= changes->age_seconds;
    if (changes->toggle_group_write && !generated)
        file->mode ^= S_IWGRP;
    ARENA_PUSH(inspector->arena, inspector->found.items, inspector->found.count, &file->input);
}

static int inspect(Inspector *inspector, const Input *entry, bool generated, int depth,
                   Error *error);

static int add_folder(Inspector *inspector, const Input *entry, const char *real, bool generated,
                      int depth, Error *error)
{
    Arena *arena = inspector->arena;
    Strings names;
    if (depth > DEEPEST_FOLDER)
        return error_set(error, ELOOP, "%s is over %d folders deep", real, DEEPEST_FOLDER);
    if (folder_list(arena, AT_FDCWD, real, &names, error) < 0)
        return -1;
    Input *folder = ARENA_NEW(arena, Input);
    *folder = *entry;
    folder->directory = true;
    ARENA_PUSH(arena, inspector->found.items, inspector->found.count, folder);
    for (size_t i = 0; i < names.count; i++) {
        Input member = *entry;
        member.path = path_join(arena, entry->path, names.items[i]);
        member.origin_case = INPUT__ORIGIN_SOURCE;
        member.source = path_join(arena, real, names.items[i]);
        if (inspect(inspector, &member, generated, depth + 1, error) < 0)
            return -1;
    }
    return 0;
}

static int inspect(Inspector *inspector, const Input *entry, bool generated, int depth,
                   Error *error)
{
    struct stat status;
    const char *source = input_source(entry);
    const char *real = locate(inspector, source, &status);
    if (!real)
        return error_errno(error, "find %s",
                           path_join(inspector->arena, inspector->exec_root, source));
    if (S_ISDIR(status.st_mode))
        return add_folder(inspector, entry, real, generated, depth, error);
    add_file(inspector, entry, real, &status, generated);
    return 0;
}

int sources_inspect(Arena *arena, const Plan *plan, const FileChanges *changes, Inputs *out,
                    Error *error)
{
    SCOPED(inspector_close)
    Inspector inspector = {
        .arena = arena,
        .exec_root = plan->action->exec_root,
        .changes = changes,
        .found = {ARENA_ARRAY(arena, Input *, plan->entries.count), 0},
        .root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC),
        .spelt_folder = text_new(arena),
        .folder = -1,
    };
    if (inspector.root < 0)
        return error_errno(error, "open /");
    for (size_t i = 0; i < plan->entries.count; i++) {
        Input *entry = plan->entries.items[i];
        const char *source = entry->directory ? NULL : input_source(entry);
        if (!source) {
            ARENA_PUSH(arena, inspector.found.items, inspector.found.count, entry);
            continue;
        }
        bool generated = exec_path_within_configuration(source) != NULL;
        if (inspect(&inspector, entry, generated, 0, error) < 0)
            return error_wrap(error, "stage %s", entry->path);
    }
    *out = inspector.found;
    return 0;
}

Inputs sources_mirror(Arena *arena, const Plan *plan, const Strings *folders, const char *mirror)
{
    Inputs entries = {ARENA_ARRAY(arena, Input *, plan->entries.count), plan->entries.count};
    for (size_t i = 0; i < entries.count; i++) {
        const Input *entry = entries.items[i] = plan->entries.items[i];
        if (entry->directory || !input_source(entry))
            continue;
        const char *real =
            path_resolve(arena, path_join(arena, plan->action->exec_root, input_source(entry)));
        if (!path_is_beneath_any(real, folders->items, folders->count))
            continue;
        Input *moved = entries.items[i] = ARENA_NEW(arena, Input);
        *moved = *entry;
        moved->origin_case = INPUT__ORIGIN_SOURCE;
        moved->source = arena_printf(arena, "%s%s", mirror, real);
    }
    return entries;
}
