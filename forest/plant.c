#include "forest/plant.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "forest/shared/stub.h"

typedef struct {
    int root;
    Planting planting;
    mode_t surviving_mode; /* one that neither the umask nor a default ACL changes */
    /* Sorted entries come folder by folder, so the last one's is kept open. */
    Text folder_path;
    int folder;
    /* The shared execroot and a slash, and then whichever source was last asked for. */
    Text source;
    size_t exec_root_length;
} Planter;

static int enter_folder(Planter *planter, const char *path, size_t length, Error *error)
{
    Text *current = &planter->folder_path;
    if (planter->folder >= 0 && current->length == length && !memcmp(current->bytes, path, length))
        return 0;
    text_cut(current, 0);
    text_add_bytes(current, path, length);
    fd_replace(&planter->folder, folder_make_beneath(planter->root, current->bytes, error));
    return planter->folder;
}

static const char *absolute_source(Planter *planter, const char *source)
{
    if (*source == '/')
        return source;
    text_cut(&planter->source, planter->exec_root_length);
    text_add(&planter->source, source);
    return planter->source.bytes;
}

int plant_bytes(int dir, const char *path, mode_t mode, const void *bytes, size_t length)
{
    SCOPED_FD int fd = folder_open_beneath(dir, path, O_WRONLY | O_CREAT | O_EXCL, mode);
    return fd < 0 || fd_write_all(fd, bytes, length) < 0 ? -1 : close(fd_take(&fd));
}

static int copy_source(const SourceFile *file, int target)
{
    SCOPED_FD int source = open(file->input.source, O_RDONLY | O_CLOEXEC);
    return source < 0 ? -1 : fd_copy(source, target);
}

/* Most files have one mode, and need no fchmod once it is known to survive their creation. */
static int settle_mode(Planter *planter, int fd, mode_t mode)
{
    struct stat status;
    if (mode == planter->surviving_mode)
        return 0;
    if (mode & S_IWUSR && fstat(fd, &status) == 0 && (status.st_mode & ALLPERMS) == mode) {
        planter->surviving_mode = mode;
        return 0;
    }
    return fchmod(fd, mode);
}

/* Setting a stub's attributes takes write permission, so the mode comes last. */
static int write_file(Planter *planter, const char *name, const SourceFile *file)
{
    if (!S_ISREG(file->mode))
        return mknodat(planter->folder, name, file->mode, 0);
    mode_t mode = file->mode & ACCESSPERMS;
    SCOPED_FD int fd =
        openat(planter->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode | S_IWUSR);
    if (fd < 0)
        return -1;
    if (planter->planting == PLANT_COPIES && copy_source(file, fd) < 0)
        return -1;
    if (planter->planting == PLANT_STUBS && file->size &&
        stub_make(fd, file->size, file->redirect) < 0)
        return -1;
    if (settle_mode(planter, fd, mode) < 0 ||
        futimens(fd, (struct timespec[]){file->modified, file->modified}) < 0)
        return -1;
    return close(fd_take(&fd));
}

static int plant(Planter *planter, const Input *entry, Error *error)
{
    if (entry->directory)
        return enter_folder(planter, entry->path, strlen(entry->path), error);
    const char *name = path_name(entry->path), *source = input_source(entry);
    size_t folder_length = name > entry->path ? name - entry->path - 1 : 0;
    if (enter_folder(planter, entry->path, folder_length, error) < 0)
        return -1;

    if (source && planter->planting != PLANT_LINKS)
        return write_file(planter, name, source_file_of(entry)) < 0
                   ? error_errno(error, "copy %s", source)
                   : 0;
    if (entry->origin_case == INPUT__ORIGIN_CONTENT) {
        /* Bazel's inline inputs include scripts, so any with content can be run. */
        mode_t mode = entry->content.len ? 0755 : 0644;
        if (plant_bytes(planter->folder, name, mode, entry->content.data, entry->content.len) < 0)
            return error_errno(error, "write the file");
        return 0;
    }
    const char *target = source ? absolute_source(planter, source) : entry->symlink_target;
    return symlinkat(target, planter->folder, name) < 0 ? error_errno(error, "make the link") : 0;
}

int plant_entries(Arena *arena, int root, const char *exec_root, const Inputs *entries,
                  Planting planting, Error *error)
{
    Planter planter = {
        .root = root,
        .planting = planting,
        .surviving_mode = -1,
        .folder_path = text_new(arena),
        .folder = -1,
        .source = text_new(arena),
    };
    text_printf(&planter.source, "%s/", string_equal(exec_root, "/") ? "" : exec_root);
    planter.exec_root_length = planter.source.length;
    int result = 0;
    for (size_t i = 0; i < entries->count && result == 0; i++)
        if (plant(&planter, entries->items[i], error) < 0)
            result = error_wrap(error, "stage %s", entries->items[i]->path);
    fd_close(&planter.folder);
    return result;
}
