#include "bazel/sandbox/tmp_layout.h"

#include <dirent.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/walk.h"

#define WORKING_DIRECTORY "/tmp/bazel-working-directory"

/* The mounts on /tmp/bazel-*: `inside[i]` shows the host's folder `outside[i]`. */
typedef struct {
    Arena *arena;
    const char *tmp; /* the host's folder that becomes /tmp */
    Strings inside, outside;
} TmpLayout;

static TmpLayout read_layout(Arena *arena, const SandboxCall *call)
{
    TmpLayout layout = {.arena = arena};
    for (size_t i = 0; i < call->bind_targets.count; i++)
        if (string_equal(call->bind_targets.items[i], "/tmp"))
            layout.tmp = call->bind_sources.items[i];

    for (size_t i = 0; layout.tmp && i < call->bind_targets.count; i++) {
        const char *name = path_beneath(call->bind_targets.items[i], layout.tmp);
        if (name && string_after(name, "bazel-")) {
            strings_add(arena, &layout.inside, path_join(arena, "/tmp", name));
            strings_add(arena, &layout.outside, call->bind_sources.items[i]);
        }
    }
    return layout;
}

/* Returns `path` itself if it lies on none of the mounts. */
static const char *on_host(const TmpLayout *layout, const char *path)
{
    for (size_t i = 0; i < layout->inside.count; i++) {
        const char *rest = path_beneath(path, layout->inside.items[i]);
        if (rest)
            return path_join(layout->arena, layout->outside.items[i], rest);
    }
    return path;
}

static int repoint_link(void *layout, const WalkEntry *entry, Error *error)
{
    if (entry->type != DT_LNK)
        return 0;
    const char *target = file_read_link(((TmpLayout *)layout)->arena, entry->dir, entry->name);
    if (!target)
        return error_errno(error, "read the link %s", entry->path);
    const char *real = on_host(layout, target);
    if (real != target &&
        (unlinkat(entry->dir, entry->name, 0) < 0 || symlinkat(real, entry->dir, entry->name) < 0))
        return error_errno(error, "replace the link %s", entry->path);
    return 0;
}

/* The action's own /tmp would hide a folder of the host's /tmp, so that is mounted into it. */
static int keep_visible(const TmpLayout *layout, SandboxCall *call, Error *error)
{
    Arena *arena = layout->arena;
    Strings sources = {0}, targets = {0};
    for (size_t i = 0; i < layout->outside.count; i++) {
        const char *name = path_beneath(layout->outside.items[i], "/tmp");
        if (!name)
            continue;
        const char *target = path_join(arena, layout->tmp, name);
        if (folder_make(arena, target, 0755, error) < 0)
            return -1;
        strings_add(arena, &sources, layout->outside.items[i]);
        strings_add(arena, &targets, target);
    }
    call->bind_sources = strings_concat(arena, sources, call->bind_sources);
    call->bind_targets = strings_concat(arena, targets, call->bind_targets);
    return 0;
}

int tmp_layout_undo(Arena *arena, SandboxCall *call, Error *error)
{
    if (!path_beneath(call->directory, WORKING_DIRECTORY))
        return 0;
    TmpLayout layout = read_layout(arena, call);
    if (!strings_contain(layout.inside, WORKING_DIRECTORY))
        return 0;

    call->directory = on_host(&layout, call->directory);
    for (size_t i = 0; i < call->writable.count; i++)
        call->writable.items[i] = on_host(&layout, call->writable.items[i]);
    if (walk_leaves(arena, call->directory, repoint_link, &layout, error) < 0)
        return -1;
    return keep_visible(&layout, call, error);
}
