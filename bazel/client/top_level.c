#include "bazel/client/top_level.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"

#define REQUEST "spinney-audit.top-level"

int top_level_request(Arena *arena, const char *output_base, bool wanted, Error *error)
{
    const char *path = path_join(arena, output_base, REQUEST);
    if (wanted)
        return file_write_atomically(arena, path, "", 0, error);
    return folder_remove_path(arena, path, error);
}

int top_level_complete(Arena *arena, const Action *action, Error *error)
{
    if (!*action->output_base || !file_exists_in(arena, action->output_base, REQUEST))
        return 0;
    Strings names = {0};
    if (folder_list(arena, AT_FDCWD, action->workspace, &names, error) < 0)
        return -1;
    FOR_EACH (const char *name, names) {
        if (string_after(name, "bazel-") || string_equal(name, BAZEL_EXTERNAL)) /* Bazel's own */
            continue;
        const char *link = path_join(arena, action->exec_root, name);
        if (symlink(path_join(arena, action->workspace, name), link) < 0 && errno != EEXIST)
            return error_errno(error, "make the link %s", link);
    }
    return 0;
}
