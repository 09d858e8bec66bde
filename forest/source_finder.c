#include "forest/source_finder.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"

enum {
    MOST_LINKS = 40
};

/* If "/" cannot be opened, every search fails. */
SourceFinder source_finder_new(Arena *arena, const char *exec_root)
{
    return (SourceFinder){
        .arena = arena,
        .exec_root = exec_root,
        .root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC),
        .spelt_folder = text_new(arena),
        .folder = -1,
    };
}

void source_finder_close(SourceFinder *finder)
{
    fd_close(&finder->root);
    fd_close(&finder->folder);
}

static int open_real_folder(const SourceFinder *finder, const char *path)
{
    return folder_open_beneath(finder->root, path + 1, O_PATH | O_DIRECTORY, 0);
}

/*
 * A folder's path without links, or NULL with errno set. realpath asks about every component, but
 * usually the parent is known and the last one is no link. If that was so, `*fd` gets the folder.
 */
static const char *resolve_folder(SourceFinder *finder, const char *path, int *fd)
{
    Arena *arena = finder->arena;
    const char *real = string_equal(path, "/") ? path : table_get(&finder->real_folders, path);
    if (real)
        return real;
    SCOPED_FD int unused = -1;
    const char *parent = resolve_folder(finder, path_parent(arena, path), &unused);
    if (!parent)
        return NULL;
    real = path_normalize(arena, path_join(arena, parent, path_name(path)));
    if ((*fd = open_real_folder(finder, real)) < 0) {
        char buffer[PATH_MAX];
        if (!realpath(real, buffer))
            return NULL;
        real = arena_string(arena, buffer);
    }
    table_put(arena, &finder->real_folders, path, real);
    return real;
}

/* `length` bytes of a source are its folder, with the slash. */
static int enter_folder(SourceFinder *finder, const char *source, size_t length)
{
    Text *spelt = &finder->spelt_folder;
    if (finder->folder >= 0 && spelt->length == length && !memcmp(spelt->bytes, source, length))
        return 0;
    text_cut(spelt, 0);
    text_add_bytes(spelt, source, length);
    fd_close(&finder->folder);

    Arena *arena = finder->arena;
    const char *path = path_parent(arena, path_join(arena, finder->exec_root, source));
    if (!(finder->real_folder = resolve_folder(finder, path, &finder->folder)))
        return -1;
    if (finder->folder < 0)
        finder->folder = open_real_folder(finder, finder->real_folder);
    return finder->folder;
}

const char *source_finder_find(SourceFinder *finder, const char *source, struct stat *status)
{
    Arena *arena = finder->arena;
    const char *name = path_name(source);
    if (enter_folder(finder, source, name - source) < 0 ||
        fstatat(finder->folder, *name ? name : ".", status, AT_SYMLINK_NOFOLLOW) < 0)
        return NULL;
    const char *real = path_join(arena, finder->real_folder, name);
    for (int links = 0; S_ISLNK(status->st_mode); links++) {
        errno = ELOOP;
        const char *target = links < MOST_LINKS ? file_read_link(arena, AT_FDCWD, real) : NULL;
        if (!target)
            return NULL;
        target = path_join(arena, path_parent(arena, real), target);
        SCOPED_FD int unused = -1;
        const char *folder = resolve_folder(finder, path_parent(arena, target), &unused);
        if (!folder || lstat(real = path_join(arena, folder, path_name(target)), status) < 0)
            return NULL;
    }
    return real;
}
