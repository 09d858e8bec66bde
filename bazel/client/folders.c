#include "bazel/client/folders.h"

#include <fcntl.h>
#include <inttypes.h>
#include <nettle/md5.h>
#include <pwd.h>

#include "base/caller.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/client/workspace.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/stores.h"

const char *user_cache_path(Arena *arena, const char *name, Error *error)
{
    if (caller.cache_folder)
        return arena_printf(arena, "%s/spinney/%s", caller.cache_folder, name);
    return error_set_null(error, ENOENT,
                          "neither HOME nor XDG_CACHE_HOME names a folder for its files");
}

const char *user_cache_entry(Arena *arena, const char *folder, const char *path, Error *error)
{
    return user_cache_path(
        arena, arena_printf(arena, "%s/%016" PRIx64, folder, string_hash(0, path)), error);
}

/* As Bazel finds it. A container often has no USER. */
static const char *user_name(void)
{
    if (caller.user && *caller.user)
        return caller.user;
    const struct passwd *account = getpwuid(getuid());
    return account ? account->pw_name : "";
}

/* Where Bazel puts it unless it is told otherwise: under the MD5 of the workspace's path. */
static const char *default_output_base(Arena *arena, const char *workspace)
{
    struct md5_ctx hash;
    uint8_t digest[MD5_DIGEST_SIZE];
    md5_init(&hash);
    md5_update(&hash, strlen(workspace), (const uint8_t *)workspace);
    md5_digest(&hash, sizeof(digest), digest);
    return arena_printf(arena, "%s/bazel/_bazel_%s/%s", caller.cache_folder ?: "/.cache",
                        user_name(), string_hex(arena, digest, sizeof(digest)));
}

const char *bazel_find_exec_root(Arena *arena)
{
    const char *workspace = workspace_find_here(arena);
    if (!workspace)
        return NULL;
    const char *link = file_read_link(arena, AT_FDCWD, path_join(arena, workspace, BAZEL_OUT));
    if (link)
        return path_resolve(arena, path_parent(arena, path_join(arena, workspace, link)));

    const char *roots = path_join(arena, default_output_base(arena, workspace), BAZEL_EXEC_ROOTS);
    FOR_EACH (const char *name, folder_names(arena, AT_FDCWD, roots))
        if (file_exists_in(arena, path_join(arena, roots, name), BAZEL_OUT))
            return path_resolve(arena, path_join(arena, roots, name));
    return NULL;
}

void bazel_locate_action(Arena *arena, const char *exec_root, Action *action)
{
    action->workspace = action->exec_root = exec_root;
    action->output_base = exec_root_base(arena, exec_root) ?: "";
    /* Bazel notes the workspace's path in this file. */
    const char *note = path_join(arena, action->output_base, "DO_NOT_BUILD_HERE");
    const char *workspace = *action->output_base ? file_text(arena, note) : NULL;
    if (workspace && *workspace == '/')
        action->workspace =
            path_resolve(arena, arena_bytes(arena, workspace, strcspn(workspace, "\n")));
}

const char *bazel_records_folder(Arena *arena, const Action *action)
{
    return path_join(arena, *action->output_base ? action->output_base : action->exec_root,
                     STORE_RECORDS);
}
