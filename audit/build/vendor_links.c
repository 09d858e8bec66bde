#include "audit/build/vendor_links.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"

#define VENDOR_LINK "bazel-external"

VendorLinks vendor_links_note(Arena *arena, const RcOptions *rc, const char *workspace)
{
    /* A wrapper may add the option unseen, so the workspace's top folders are candidates too. */
    Strings folders = {0}, named = rc_options_mentioned(arena, rc, "--vendor_dir");
    Error ignored; /* Bazel will say if the workspace cannot be read */
    folder_list(arena, AT_FDCWD, workspace, &folders, &ignored);
    strings_add_all(arena, &folders, &named);

    VendorLinks links = {0};
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = path_join(arena, workspace, folders.items[i]);
        const char *path = path_join(arena, folder, VENDOR_LINK);
        ARENA_PUSH(arena, links.items, links.count,
                   (VendorLink){path, file_read_link(arena, AT_FDCWD, path)});
    }
    return links;
}

/* A failure costs little: the user's next Bazel command sets the link anew. */
static void restore(Arena *arena, const VendorLink *link)
{
    if (!link->target) {
        unlink(link->path);
        return;
    }
    const char *temporary = file_temporary_name(arena, link->path);
    if (symlink(link->target, temporary) == 0 && rename(temporary, link->path) < 0)
        unlink(temporary);
}

void vendor_links_restore(Arena *arena, const VendorLinks *links, const char *output_base)
{
    const char *base = path_resolve(arena, output_base);
    for (size_t i = 0; i < links->count; i++) {
        const char *target = file_read_link(arena, AT_FDCWD, links->items[i].path);
        if (target && *target == '/' && path_beneath(path_resolve(arena, target), base))
            restore(arena, &links->items[i]);
    }
}
