#include "forest/collect.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/copy.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/table.h"
#include "base/walk.h"
#include "forest/destination.h"
#include "proto/action.h"
#include "proto/codec/message.h"

static int open_in_forest(const char *forest, const char *folder)
{
    SCOPED_FD int dir = open(forest, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return dir < 0 ? -1 : folder_open_beneath(dir, folder, O_PATH | O_DIRECTORY, 0);
}

/* The same, after giving each folder on the way a mode that lets us move entries out of it. */
static int unlock_in_forest(Arena *arena, const char *forest, const char *folder)
{
    SCOPED_FD int dir = open(forest, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (dir < 0 || chmod(forest, 0755) < 0)
        return -1;
    Strings names = *folder ? strings_split(arena, folder, '/') : (Strings){0};
    for (size_t i = 0; i < names.count && dir >= 0; i++) {
        int inner = folder_open_beneath(dir, names.items[i], O_PATH | O_DIRECTORY, 0);
        if (inner >= 0 && fchmodat(dir, names.items[i], 0755, 0) < 0)
            fd_close(&inner);
        fd_replace(&dir, inner);
    }
    return fd_take(&dir);
}

typedef struct {
    Arena *arena;
    const char *forest;
    const Strings *passing;
    const char *output;
    Outcome *outcome;
} Inspection;

static int note_link(void *context, const WalkEntry *entry, Error *error)
{
    (void)error;
    const Inspection *inspection = context;
    Arena *arena = inspection->arena;
    const char *target =
        entry->type == DT_LNK ? file_read_link(arena, entry->dir, entry->name) : NULL;
    if (!target)
        return 0;
    OutputLink *link = message_new(arena, &output_link__descriptor);
    link->output = inspection->output;
    link->path = path_join(arena, inspection->output, entry->path);
    link->target = target;
    link->into_sandbox = path_is_beneath_any(
        path_normalize(arena, target), inspection->passing->items, inspection->passing->count);
    FIELD_ADD(arena, inspection->outcome, links, link);
    return 0;
}

static Product__Type inspect(Inspection *inspection)
{
    Arena *arena = inspection->arena;
    const char *folder = path_parent(arena, inspection->output),
               *name = path_name(inspection->output);
    struct stat status;
    SCOPED_FD int parent = open_in_forest(inspection->forest, folder);
    int result = parent < 0 ? -1 : fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW);
    bool is_ours = inspection->passing->count > 0;
    if (result < 0 && errno == EACCES && is_ours) {
        fd_replace(&parent, unlock_in_forest(arena, inspection->forest, folder));
        result = parent < 0 ? -1 : fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW);
    }
    if (result < 0)
        return PRODUCT__TYPE__ABSENT;

    Error ignored; /* an output that cannot be walked is still delivered */
    if (S_ISLNK(status.st_mode)) {
        note_link(inspection, &(WalkEntry){"", parent, name, DT_LNK}, &ignored);
        return PRODUCT__TYPE__LINK;
    }
    if (!S_ISDIR(status.st_mode))
        return S_ISREG(status.st_mode) ? PRODUCT__TYPE__FILE : PRODUCT__TYPE__SPECIAL;
    walk_leaves(arena, path_join(arena, inspection->forest, inspection->output), note_link,
                inspection, &ignored);
    return PRODUCT__TYPE__FOLDER;
}

void collect_inspect(Arena *arena, const Action *action, const char *forest, const Strings *passing,
                     Outcome *outcome)
{
    FOR_EACH_OF (const Output *output, action, outputs) {
        Product *product = message_new(arena, &product__descriptor);
        product->path = output->path;
        product->type = inspect(&(Inspection){arena, forest, passing, product->path, outcome});
        FIELD_ADD(arena, outcome, products, product);
    }
}

/* rename(2) replaces only a file by a file. Anything else is swapped, and the old one removed. */
static int replace(Arena *arena, int from_dir, const char *from, int to_dir, const char *to)
{
    Error error;
    if (renameat(from_dir, from, to_dir, to) == 0)
        return 0;
    if (errno != EISDIR && errno != ENOTDIR && errno != ENOTEMPTY && errno != EEXIST)
        return -1;
    if (renameat2(from_dir, from, to_dir, to, RENAME_EXCHANGE) == 0) {
        folder_remove(arena, from_dir, from, &error); /* the new output is in place either way */
        return 0;
    }
    if (folder_remove(arena, to_dir, to, &error) < 0) {
        errno = error.code;
        return -1;
    }
    return renameat(from_dir, from, to_dir, to);
}

/* An output on its way: two open folders, and its name in each. */
typedef struct {
    int from_dir;
    const char *from;
    int to_dir;
    const char *to;
} Move;

static int copy_across(Arena *arena, Move move, Error *error)
{
    const char *temporary = file_temporary_name(arena, move.to);
    int result = folder_copy(arena, move.from_dir, move.from, move.to_dir, temporary, error);
    if (result == 0 && replace(arena, move.to_dir, temporary, move.to_dir, move.to) < 0)
        result = error_errno(error, "rename the copy");
    if (result < 0) /* the copy's error is the one to report */
        folder_remove(arena, move.to_dir, temporary, &(Error){0});
    return result;
}

/* Moving a folder to another parent rewrites its "..", so it has to be writable for a moment. */
static int move_read_only(Arena *arena, Move move)
{
    struct stat status;
    if (fstatat(move.from_dir, move.from, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    bool folder = S_ISDIR(status.st_mode);
    if ((folder && fchmodat(move.from_dir, move.from, status.st_mode | S_IRWXU, 0) < 0) ||
        replace(arena, move.from_dir, move.from, move.to_dir, move.to) < 0)
        return -1;
    return folder ? fchmodat(move.to_dir, move.to, status.st_mode, 0) : 0;
}

static int deliver(Arena *arena, const char *forest, const char *destination, const Output *output,
                   Error *error)
{
    const char *folder = path_parent(arena, output->path);
    const char *final_folder = path_parent(arena, output_destination(output));
    SCOPED_FD int tree = destination_open_tree(arena, destination, &final_folder);
    if (tree < 0)
        return error_errno(error, "open %s", destination);
    SCOPED_FD int to = folder_make_beneath(tree, final_folder, error);
    if (to < 0)
        return -1;

    SCOPED_FD int from = open_in_forest(forest, folder);
    Move move = {from, path_name(output->path), to, path_name(output_destination(output))};
    int result = from < 0 ? -1 : replace(arena, from, move.from, to, move.to);
    if (result < 0 && errno == EACCES) {
        fd_replace(&from, unlock_in_forest(arena, forest, folder));
        move.from_dir = from;
        result = from < 0 ? -1 : move_read_only(arena, move);
    }
    if (result < 0 && errno != EXDEV)
        return error_errno(error, "move it to %s", destination);
    if (result < 0 && copy_across(arena, move, error) < 0)
        return -1;
    destination_mark(to, output_destination(output));
    return 0;
}

static bool lies_within_another(const Table *paths, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && table_find_upwards(paths, path, slash - path);
}

int collect_deliver(Arena *arena, const Action *action, const char *forest, const char *destination,
                    const Outcome *outcome, Error *error)
{
    Table wanted = {0};
    for (size_t i = 0; i < outcome->n_products; i++)
        if (outcome->products[i]->type != PRODUCT__TYPE__ABSENT &&
            (outcome->ending == OUTCOME__ENDING__EXITED || action->outputs[i]->optional))
            table_put(arena, &wanted, action->outputs[i]->path, action->outputs[i]);

    FOR_EACH_ENTRY (entry, &wanted) {
        const char *path = entry->key;
        if (!lies_within_another(&wanted, path) &&
            deliver(arena, forest, destination, entry->value, error) < 0)
            return error_wrap(error, "collect %s", path);
    }
    return 0;
}

void collect_find_dangling(Arena *arena, const Action *action, const char *destination,
                           Outcome *outcome)
{
    /* The links are in the order of their outputs. */
    Output *const *output = action->outputs;
    FOR_EACH_OF (OutputLink *link, outcome, links) {
        while ((*output)->path != link->output)
            output++;
        const char *path =
            path_join(arena, output_destination(*output), path_beneath(link->path, link->output));
        const char *beside = path_join(arena, action->exec_root, path_parent(arena, path));
        link->dangling = !file_exists_in(arena, destination, path) &&
                         access(path_join(arena, beside, link->target), F_OK) < 0;
    }
}
