#include "forest/collect.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/copy.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/table.h"
#include "base/walk.h"
#include "bazel/names/exec_root.h"
#include "proto/action.h"
#include "proto/codec/message.h"

#define OUTPUT_MARK "user.spinney.output"

/*
 * The shared execroot's entries are links into the workspace, and an output must not land there.
 * The one link that is followed is "bazel-out", which Bazel's output services make one. This opens
 * the folder beneath which no link may be followed, and makes `*folder` relative to it.
 */
static int open_tree(Arena *arena, const char *destination, const char **folder)
{
    const char *rest = path_beneath(*folder, BAZEL_OUT);
    int tree = rest ? open(path_join(arena, destination, BAZEL_OUT), O_PATH | O_CLOEXEC) : -1;
    if (tree < 0)
        return open(destination, O_PATH | O_DIRECTORY | O_CLOEXEC);
    *folder = rest;
    return tree;
}

static int check_way(Arena *arena, const char *destination, const char *path, Error *error)
{
    const char *folder = path_parent(arena, path);
    SCOPED_FD int tree = open_tree(arena, destination, &folder);
    SCOPED_FD int parent = folder_open_beneath(tree, folder, O_PATH | O_DIRECTORY, 0);
    if (parent < 0 && (errno == ELOOP || errno == ENOTDIR))
        return error_set(error, errno, "\"%s\" lies beneath a %s in %s", path,
                         errno == ELOOP ? "link" : "file", destination);
    return 0;
}

static bool is_generated(const char *exec_path)
{
    const char *rest = path_beneath(exec_path, BAZEL_OUT);
    return rest && *rest;
}

static int check_replaced(Arena *arena, const char *destination, const char *path, Error *error)
{
    const char *place = path_join(arena, destination, path);
    struct stat status;
    if (lstat(place, &status) < 0 || !S_ISDIR(status.st_mode) ||
        lgetxattr(place, OUTPUT_MARK, NULL, 0) >= 0)
        return 0;
    Strings names;
    if (folder_list(arena, AT_FDCWD, place, &names, error) < 0)
        return -1;
    if (names.count == 0)
        return 0;
    return error_set(error, ENOTEMPTY,
                     "\"%s\" would replace the folder %s, which may hold sources. If it is an "
                     "earlier output, remove it; or else put the output in " BAZEL_OUT,
                     path, place);
}

/* An output that lies in another is judged and delivered with that one. */
static bool lies_within_another(const Table *outputs, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && table_find_upwards(outputs, path, slash - path);
}

int collect_check(Arena *arena, const Action *action, const char *destination, Error *error)
{
    Table outputs = {0}, folders = {0};
    FOR_EACH_OF (const Output *output, action, outputs)
        table_add(arena, &outputs, output_destination(output));

    for (size_t i = 0; i < action->n_outputs; i++) {
        const char *path = output_destination(action->outputs[i]);
        if (table_add(arena, &folders, path_parent(arena, path)) &&
            check_way(arena, destination, path, error) < 0)
            return error_wrap(error, "outputs[%zu].path", i);
        if (!is_generated(path) && !lies_within_another(&outputs, path) &&
            check_replaced(arena, destination, path, error) < 0)
            return error_wrap(error, "outputs[%zu].path", i);
    }
    return 0;
}

/* Where the mark cannot be set, the next run asks the user to remove the folder. */
static void mark_output(int dir, const char *exec_path)
{
    if (is_generated(exec_path))
        return;
    struct stat status;
    SCOPED_FD int folder =
        folder_open_beneath(dir, path_name(exec_path), O_RDONLY | O_DIRECTORY, 0);
    if (folder < 0 || fstat(folder, &status) < 0)
        return;
    bool read_only = !(status.st_mode & S_IWUSR);
    if (read_only)
        fchmod(folder, status.st_mode | S_IWUSR);
    fsetxattr(folder, OUTPUT_MARK, "", 0, 0);
    if (read_only)
        fchmod(folder, status.st_mode);
}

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
    link->into_sandbox = path_is_beneath_any(path_normalize(arena, target), *inspection->passing);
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

/* An output on its way: two open folders, and its name in each. */
typedef struct {
    int from_dir;
    const char *from;
    int to_dir;
    const char *to;
} Move;

/* rename(2) replaces only a file by a file. Anything else is swapped, and the old one removed. */
static int replace(Arena *arena, Move move)
{
    Error error;
    if (renameat(move.from_dir, move.from, move.to_dir, move.to) == 0)
        return 0;
    if (errno != EISDIR && errno != ENOTDIR && errno != ENOTEMPTY && errno != EEXIST)
        return -1;
    if (renameat2(move.from_dir, move.from, move.to_dir, move.to, RENAME_EXCHANGE) == 0) {
        folder_remove(arena, move.from_dir, move.from, &error); /* the new one is in place anyway */
        return 0;
    }
    if (folder_remove(arena, move.to_dir, move.to, &error) < 0) {
        errno = error.code;
        return -1;
    }
    return renameat(move.from_dir, move.from, move.to_dir, move.to);
}

static int copy_across(Arena *arena, Move move, Error *error)
{
    const char *temporary = file_temporary_name(arena, move.to);
    int result = folder_copy(arena, move.from_dir, move.from, move.to_dir, temporary, error);
    if (result == 0 && replace(arena, (Move){move.to_dir, temporary, move.to_dir, move.to}) < 0)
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
    if (!S_ISDIR(status.st_mode))
        return replace(arena, move);
    if (fchmodat(move.from_dir, move.from, status.st_mode | S_IRWXU, 0) < 0 ||
        replace(arena, move) < 0)
        return -1;
    return fchmodat(move.to_dir, move.to, status.st_mode, 0);
}

static int deliver(Arena *arena, const char *forest, const char *destination, const Output *output,
                   Error *error)
{
    const char *folder = path_parent(arena, output->path);
    const char *final_folder = path_parent(arena, output_destination(output));
    SCOPED_FD int tree = open_tree(arena, destination, &final_folder);
    if (tree < 0)
        return error_errno(error, "open %s", destination);
    SCOPED_FD int to = folder_make_beneath(tree, final_folder, error);
    if (to < 0)
        return -1;

    SCOPED_FD int from = open_in_forest(forest, folder);
    Move move = {from, path_name(output->path), to, path_name(output_destination(output))};
    int result = from < 0 ? -1 : replace(arena, move);
    if (result < 0 && errno == EACCES) {
        fd_replace(&from, unlock_in_forest(arena, forest, folder));
        move.from_dir = from;
        result = from < 0 ? -1 : move_read_only(arena, move);
    }
    if (result < 0 && errno != EXDEV)
        return error_errno(error, "move it to %s", destination);
    if (result < 0 && copy_across(arena, move, error) < 0)
        return -1;
    mark_output(to, output_destination(output));
    return 0;
}

int collect_deliver(Arena *arena, const Action *action, const char *forest, const char *destination,
                    const Outcome *outcome, Error *error)
{
    Table wanted = {0};
    for (size_t i = 0; i < outcome->n_products; i++)
        if (outcome->products[i]->type != PRODUCT__TYPE__ABSENT &&
            (outcome->ending == OUTCOME__ENDING__EXITED || action->outputs[i]->optional))
            table_put(arena, &wanted, action->outputs[i]->path, action->outputs[i]);

    FOR_EACH_ENTRY (entry, &wanted)
        if (!lies_within_another(&wanted, entry->key) &&
            deliver(arena, forest, destination, entry->value, error) < 0)
            return error_wrap(error, "collect %s", entry->key);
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
