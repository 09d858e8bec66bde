#include "forest/destination.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/folder.h"
#include "base/path.h"
#include "base/table.h"
#include "bazel/names/exec_root.h"
#include "proto/action.h"

#define OUTPUT_MARK "user.spinney.output"

/*
 * The shared execroot's entries are links into the workspace, and an output must not land there.
 * The one link that is followed is "bazel-out", which Bazel's output services make one.
 */
int destination_open_tree(Arena *arena, const char *destination, const char **folder)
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
    SCOPED_FD int tree = destination_open_tree(arena, destination, &folder);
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

int destination_check(Arena *arena, const Plan *plan, const char *destination, Error *error)
{
    const Action *action = plan->action;
    Table outputs = {0}, folders = {0};
    FOR_EACH_OF (const Output *output, action, outputs)
        table_add(arena, &outputs, output_destination(output));

    for (size_t i = 0; i < action->n_outputs; i++) {
        const char *path = output_destination(action->outputs[i]);
        const char *folder = path_parent(arena, path);
        if (table_add(arena, &folders, folder) && check_way(arena, destination, path, error) < 0)
            return error_wrap(error, "outputs[%zu].path", i);
        /* What lies in another output is judged with that one. */
        if (!is_generated(path) && !table_find_upwards(&outputs, folder, strlen(folder)) &&
            check_replaced(arena, destination, path, error) < 0)
            return error_wrap(error, "outputs[%zu].path", i);
    }
    return 0;
}

/* Where the mark cannot be set, the next run asks the user to remove the folder. */
void destination_mark(int dir, const char *exec_path)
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
