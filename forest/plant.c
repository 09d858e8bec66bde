#include "forest/plant.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/copy.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "proto/action.h"

typedef struct {
    Arena *arena;
    int root;
    bool as_copies;
    /* Sorted entries come folder by folder, so the last one's is kept open. */
    Text folder_path;
    int folder;
    /* The shared execroot and a slash, and then whichever source was last asked for. */
    Text source;
    size_t exec_root_length;
} Planter;

static void planter_close(Planter *planter)
{
    fd_close(&planter->folder);
}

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

/* Bazel's inline inputs include scripts, so any with content can be run. */
static int write_content(int folder, const char *name, const ProtobufCBinaryData *content)
{
    SCOPED_FD int fd =
        folder_open_beneath(folder, name, O_WRONLY | O_CREAT | O_EXCL, content->len ? 0755 : 0644);
    if (fd < 0 || fd_write_all(fd, content->data, content->len) < 0)
        return -1;
    return close(fd_take(&fd));
}

static int plant(Planter *planter, const Input *entry, Error *error)
{
    if (entry->directory)
        return enter_folder(planter, entry->path, strlen(entry->path), error);
    const char *name = path_name(entry->path), *source = input_source(entry);
    if (enter_folder(planter, entry->path, name > entry->path ? name - entry->path - 1 : 0, error) <
        0)
        return -1;

    if (source && planter->as_copies)
        return copy_tree(planter->arena, AT_FDCWD, absolute_source(planter, source),
                         planter->folder, name, COPY_AS_INPUT, error);
    if (entry->origin_case == INPUT__ORIGIN_CONTENT)
        return write_content(planter->folder, name, &entry->content) < 0
                   ? error_errno(error, "write the file")
                   : 0;
    const char *target = source ? absolute_source(planter, source) : entry->symlink_target;
    return symlinkat(target, planter->folder, name) < 0 ? error_errno(error, "make the link") : 0;
}

int plant_entries(Arena *arena, int root, const char *exec_root, const Inputs *entries,
                  bool as_copies, Error *error)
{
    SCOPED(planter_close)
    Planter planter = {arena, root, as_copies, text_new(arena), -1, text_new(arena), 0};
    text_printf(&planter.source, "%s/", string_equal(exec_root, "/") ? "" : exec_root);
    planter.exec_root_length = planter.source.length;
    for (size_t i = 0; i < entries->count; i++)
        if (plant(&planter, entries->items[i], error) < 0)
            return error_wrap(error, "stage %s", entries->items[i]->path);
    return 0;
}
