/*
 * In a user namespace a layer may have no mount beneath it, nor may it hold another lower layer, so
 * "/" will not do. Each source gets the highest folder above it that will. The kernel looks for a
 * stub's redirect in each root in turn, so a source that an earlier root would shadow gets none.
 */
#include "forest/shared/stub.h"

#include <limits.h>
#include <mntent.h>

#include "base/file.h"
#include "base/path.h"
#include "base/table.h"

enum {
    MOST_ROOTS = 16 /* all of a mount's options must fit in one page */
};

typedef struct {
    Arena *arena;
    Table unfit; /* the folders that have a mount, or the cache, beneath them */
    Strings roots;
    /* About the folder of the source that was last asked for. */
    const char *folder;
    size_t folder_length;
    size_t root_length; /* 0 if it has no root */
    Strings rivals;     /* the folders at the same place in earlier roots */
} RootFinder;

static void rule_out_above(RootFinder *finder, const char *path)
{
    do
        path = path_parent(finder->arena, path);
    while (table_add(finder->arena, &finder->unfit, path));
}

static int read_mounts(RootFinder *finder, Error *error)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return error_errno(error, "read /proc/self/mounts");
    struct mntent entry;
    char buffer[3 * PATH_MAX];
    while (getmntent_r(mounts, &entry, buffer, sizeof(buffer)))
        rule_out_above(finder, entry.mnt_dir);
    endmntent(mounts);
    return 0;
}

/* The length of the highest fit folder at or above `folder`, or 0 if there is none. */
static size_t highest_fit(const RootFinder *finder, const char *folder)
{
    for (const char *end = folder; *end;) {
        end = strchrnul(end + 1, '/');
        if (!table_find_bytes(&finder->unfit, folder, end - folder))
            return end - folder;
    }
    return 0;
}

static void enter_folder(RootFinder *finder, const char *source, size_t length)
{
    if (finder->folder && finder->folder_length == length &&
        !memcmp(finder->folder, source, length))
        return;
    Arena *arena = finder->arena;
    finder->folder = arena_bytes(arena, source, length);
    finder->folder_length = length;
    finder->root_length = highest_fit(finder, finder->folder);
    finder->rivals.count = 0;
    if (!finder->root_length)
        return;

    const char *root = arena_bytes(arena, source, finder->root_length);
    FOR_EACH (const char *earlier, finder->roots) {
        if (string_equal(earlier, root))
            return;
        const char *rival = arena_printf(arena, "%s%s", earlier, finder->folder + strlen(root));
        if (access(rival, F_OK) == 0)
            strings_add(arena, &finder->rivals, rival);
    }
    if (finder->roots.count < MOST_ROOTS)
        strings_add(arena, &finder->roots, root);
    else
        finder->root_length = 0;
}

static bool is_shadowed(const RootFinder *finder, const char *name)
{
    FOR_EACH (const char *rival, finder->rivals)
        if (file_exists_in(finder->arena, rival, name))
            return true;
    return false;
}

int data_roots_assign(Arena *arena, const Inputs *entries, const char *cache, Strings *out,
                      Error *error)
{
    RootFinder finder = {.arena = arena};
    if (read_mounts(&finder, error) < 0)
        return -1;
    rule_out_above(&finder, path_join(arena, path_resolve(arena, cache), "layer"));

    FOR_EACH (const Input *entry, *entries) {
        SourceFile *file = source_file_of(entry);
        if (!file)
            continue;
        const char *source = file->input.source, *name = path_name(source);
        enter_folder(&finder, source, name - 1 - source);
        if (finder.root_length && !is_shadowed(&finder, name))
            file->redirect = source + finder.root_length;
    }
    *out = finder.roots;
    return 0;
}
