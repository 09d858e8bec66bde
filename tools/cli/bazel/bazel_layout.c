#include "tools/cli/bazel/bazel_layout.h"

#include <fcntl.h>
#include <limits.h>
#include <nettle/md5.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "tools/cli/bazel/bazel_command.h"

static bool exists(Arena *arena, const char *folder, const char *name)
{
    return access(path_join(arena, folder, name), F_OK) == 0;
}

/* Where Bazel puts it unless it is told otherwise: under the MD5 of the workspace's path. */
static const char *default_output_base(Arena *arena, const char *workspace)
{
    const char *cache =
        getenv("XDG_CACHE_HOME") ?: path_join(arena, getenv("HOME") ?: "", ".cache");
    struct md5_ctx hash;
    uint8_t digest[MD5_DIGEST_SIZE];
    md5_init(&hash);
    md5_update(&hash, strlen(workspace), (const uint8_t *)workspace);
    md5_digest(&hash, sizeof(digest), digest);
    Text path = text_new(arena);
    text_printf(&path, "%s/bazel/_bazel_%s/", cache, getenv("USER") ?: "");
    for (size_t i = 0; i < sizeof(digest); i++)
        text_printf(&path, "%02x", digest[i]);
    return path.bytes;
}

const char *bazel_find_exec_root(Arena *arena)
{
    const char *here = path_absolute(arena, ".", &(Error){0});
    const char *workspace = here ? bazel_workspace(arena, here) : NULL;
    if (!workspace)
        return NULL;
    const char *link = file_read_link(arena, AT_FDCWD, path_join(arena, workspace, "bazel-out"));
    if (link)
        return path_resolve(arena, path_parent(arena, path_join(arena, workspace, link)));

    const char *roots = path_join(arena, default_output_base(arena, workspace), "execroot");
    Strings names = {0};
    folder_list(arena, AT_FDCWD, roots, &names, &(Error){0}); /* no list is no execroot */
    for (size_t i = 0; i < names.count; i++)
        if (exists(arena, path_join(arena, roots, names.items[i]), "bazel-out"))
            return path_resolve(arena, path_join(arena, roots, names.items[i]));
    return NULL;
}

const char *bazel_sandbox_of(Arena *arena, const char *forest)
{
    const char *parent = path_parent(arena, forest);
    return string_equal(path_name(parent), "execroot") ? path_parent(arena, parent) : NULL;
}

void bazel_locate_action(Arena *arena, const char *exec_root, Action *action)
{
    action->workspace = action->exec_root = exec_root;
    action->output_base = bazel_sandbox_of(arena, exec_root) ?: "";
    /* Bazel notes the workspace's path in this file. */
    const char *note = path_join(arena, action->output_base, "DO_NOT_BUILD_HERE");
    Text workspace;
    if (*action->output_base && file_read(arena, note, PATH_MAX, &workspace, &(Error){0}) == 0 &&
        *workspace.bytes == '/')
        action->workspace = path_resolve(arena, strsep(&workspace.bytes, "\n"));
}

const char *bazel_records_folder(Arena *arena, const Action *action)
{
    return path_join(arena, *action->output_base ? action->output_base : action->exec_root,
                     "spinney/records");
}

/* A sandbox is OUTPUT_BASE/sandbox/STRATEGY/N, but for --sandbox_base; its links lead back. */
static const char *guess_exec_root(Arena *arena, const char *forest, const Inputs *found)
{
    const char *tail = arena_printf(arena, "/execroot/%s", path_name(forest));
    const char *base = path_parent(arena, path_parent(arena, bazel_sandbox_of(arena, forest)));
    const char *usual = arena_printf(arena, "%s%s", path_parent(arena, base), tail);
    if (string_equal(path_name(base), "sandbox") && exists(arena, usual, "."))
        return usual;
    for (size_t i = 0; i < found->count; i++) {
        const Input *input = found->items[i];
        const char *source = input->origin_case == INPUT__ORIGIN_SOURCE ? input->source : "";
        const char *at = strstr(source, tail);
        if (at && at[strlen(tail)] == '/' && !path_beneath(source, forest))
            return arena_bytes(arena, source, at - source + strlen(tail));
    }
    return NULL;
}

/* Says where an input comes from as a spec would, so that the Action outlasts the forest. */
static void trace_source(Arena *arena, const char *forest, const char *exec_root, Input *input)
{
    const char *name = path_beneath(input->source, exec_root);
    struct stat status;
    if (path_beneath(input->source, forest) && exists(arena, exec_root, input->path)) {
        name = input->path; /* a hard link or a copy, in the hermetic mode */
    } else if (!name && path_beneath(input->source, forest) && stat(input->source, &status) == 0 &&
               status.st_size == 0) {
        input->origin_case = INPUT__ORIGIN_CONTENT;
        input->content = (ProtobufCBinaryData){0};
    }
    if (name && string_equal(name, input->path))
        input->origin_case = INPUT__ORIGIN__NOT_SET;
    else if (name && *name)
        input->source = name;
}

int bazel_adopt_forest(Arena *arena, const char *forest, const char *exec_root, Action *action,
                       Inputs *folders, Error *error)
{
    Inputs found = {0};
    if (scan_forest(arena, forest, &found, error) < 0)
        return -1;
    exec_root = exec_root ?: guess_exec_root(arena, forest, &found);
    if (!exec_root)
        return error_set(error, ENOENT, "nothing in %s tells where Bazel's execroot is", forest);
    bazel_locate_action(arena, exec_root, action);

    action->inputs = found.items;
    action->n_inputs = 0;
    for (size_t i = 0; i < found.count; i++) {
        Input *input = found.items[i];
        if (input->origin_case == INPUT__ORIGIN_SOURCE)
            trace_source(arena, forest, exec_root, input);
        if (input->directory)
            ARENA_PUSH(arena, folders->items, folders->count, input);
        else
            action->inputs[action->n_inputs++] = input;
    }
    return 0;
}
