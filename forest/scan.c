#include "forest/inputs.h"

#include "base/file.h"
#include "base/path.h"
#include "base/walk.h"
#include "proto/codec/message.h"

typedef struct {
    Arena *arena;
    const char *folder;     /* absolute */
    const Input *directory; /* NULL for a forest */
    Inputs *found;
} Scan;

static Input *add_input(const Scan *scan, const char *path, const char *source)
{
    Input *input = message_new(scan->arena, &input__descriptor);
    input->path = path;
    if (source) {
        input->origin_case = INPUT__ORIGIN_SOURCE;
        input->source = source;
    }
    LIST_ADD(scan->arena, scan->found, input);
    return input;
}

static int add_member(void *context, const WalkEntry *entry, Error *error)
{
    (void)error;
    const Scan *scan = context;
    const Input *directory = scan->directory;
    const char *source = input_source(directory);
    Input *member =
        add_input(scan, path_join(scan->arena, directory->path, entry->path),
                  source == directory->path ? NULL : path_join(scan->arena, source, entry->path));
    member->directory = entry->type == DT_DIR;
    member->tool = directory->tool;
    return 0;
}

int scan_directory_input(Arena *arena, const char *exec_root, const Input *directory, Inputs *out,
                         Error *error)
{
    Scan scan = {arena, path_join(arena, exec_root, input_source(directory)), directory, out};
    return walk_leaves(arena, scan.folder, add_member, &scan, error);
}

static int add_staged(void *context, const WalkEntry *entry, Error *error)
{
    const Scan *scan = context;
    if (entry->type == DT_DIR) {
        add_input(scan, entry->path, NULL)->directory = true;
        return 0;
    }
    const char *source = entry->type == DT_LNK
                             ? file_read_link(scan->arena, entry->dir, entry->name)
                             : path_join(scan->arena, scan->folder, entry->path);
    if (!source)
        return error_errno(error, "read the link %s/%s", scan->folder, entry->path);
    Input *input = add_input(scan, entry->path, source);
    if (*source != '/') {
        input->origin_case = INPUT__ORIGIN_SYMLINK_TARGET;
        input->symlink_target = source;
    }
    return 0;
}

int scan_forest(Arena *arena, const char *folder, Inputs *out, Error *error)
{
    Scan scan = {arena, folder, NULL, out};
    return walk_leaves(arena, folder, add_staged, &scan, error);
}
