#include "diagnosis/survey/twin_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "diagnosis/knowledge/names.h"

/* Listing a folder costs about as much as one stat for each so many bytes of its size. */
enum {
    BYTES_FOR_A_LOOKUP = 2048
};

static bool add_place(Arena *arena, TwinFolder *folder, const char *root, const char *name)
{
    const char *real = path_join(arena, root, name);
    struct stat status;
    if (!*root || stat(real, &status) < 0 || !S_ISDIR(status.st_mode))
        return false;
    folder->lookups_left += status.st_size / BYTES_FOR_A_LOOKUP;
    ARENA_PUSH(arena, folder->places, folder->place_count,
               (TwinEntry){ACCESS__TYPE__FOLDER, name, real});
    return true;
}

static void add_places(const Layout *layout, TwinFolder *folder, const char *name)
{
    const Action *action = layout->record->action;
    /* If the forest is the shared execroot itself, that cannot be its twin. */
    if (!string_equal(action->exec_root, layout->forest.path) &&
        add_place(layout->arena, folder, action->exec_root, name) && *name)
        return;
    /* The workspace's bazel-out is a link, perhaps into another output base. */
    if (path_beneath(name, BAZEL_OUT) || string_equal(action->workspace, action->exec_root))
        return;
    if (!add_place(layout->arena, folder, action->workspace, name) &&
        exec_path_within_external(name))
        add_place(layout->arena, folder, action->output_base, name);
}

/* The folder in the tree of the repository that is `repository` in `runfiles`; or NULL. */
static const char *repository_folder(Layout *layout, const char *runfiles, const char *repository)
{
    Arena *arena = layout->arena;
    const Action *action = layout->record->action;
    if (string_equal(repository, path_name(action->exec_root)))
        return "";
    const char *external = exec_path_of_repository(arena, repository);
    if (file_is_folder(path_join(arena, action->exec_root, external)) ||
        (*action->output_base && file_is_folder(path_join(arena, action->output_base, external))))
        return external;
    size_t staged;
    layout_inputs_beneath(layout, path_join(arena, runfiles, repository), &staged);
    return staged ? "" : NULL;
}

/* A runfile is a source file, or one that was generated in the configuration of its program. */
static void add_runfiles_places(Layout *layout, TwinFolder *folder, const char *inside)
{
    Arena *arena = layout->arena;
    const char *runfiles = arena_bytes(arena, folder->path, inside - 1 - folder->path);
    const char *rest = strchrnul(inside, '/');
    const char *top =
        repository_folder(layout, runfiles, arena_bytes(arena, inside, rest - inside));
    if (!top)
        return;
    const char *name = path_join(arena, top, rest + (*rest == '/'));
    add_places(layout, folder, name);
    const char *within = exec_path_within_configuration(runfiles);
    if (within)
        add_places(layout, folder,
                   path_join(arena, arena_bytes(arena, runfiles, within - 1 - runfiles), name));
}

TwinFolder *twin_folder(Layout *layout, Table *known, const char *path, size_t length)
{
    TableEntry *entry = table_insert_bytes(layout->arena, known, path, length, NULL);
    if (entry->value)
        return entry->value;
    TwinFolder *folder = entry->value = ARENA_NEW(layout->arena, TwinFolder);
    folder->path = entry->key;
    const char *runfiles = exec_path_within_runfiles(folder->path);
    if (runfiles)
        add_runfiles_places(layout, folder, runfiles);
    else if (!exec_path_is_runfiles(folder->path))
        add_places(layout, folder, folder->path);
    return folder;
}

const Table *twin_folder_names(Arena *arena, TwinFolder *folder)
{
    for (size_t i = 0; !folder->listed && i < folder->place_count; i++)
        table_add_all(arena, &folder->names, folder_names(arena, AT_FDCWD, folder->places[i].real));
    folder->listed = true;
    return &folder->names;
}

/* What Bazel and Python's finder leave in the tree, and nobody declares. */
static bool is_by_product(const char *name)
{
    return path_is_in_pycache(name) || exec_path_is_runfiles(name) ||
           exec_path_describes_runfiles(name);
}

TwinEntry twin_folder_find(Arena *arena, TwinFolder *folder, const char *name)
{
    if (!folder->place_count)
        return (TwinEntry){0};
    if (!folder->listed && folder->lookups_left > 0)
        folder->lookups_left--;
    else if (!table_find(twin_folder_names(arena, folder), name))
        return (TwinEntry){0};
    FOR_EACH_IN (const TwinEntry *place, folder->places, folder->place_count) {
        TwinEntry entry = {.real = path_join(arena, place->real, name)};
        struct stat status;
        if (stat(entry.real, &status) < 0 || !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)))
            continue;
        entry.type = S_ISDIR(status.st_mode) ? ACCESS__TYPE__FOLDER : ACCESS__TYPE__FILE;
        entry.name = path_join(arena, place->name, name);
        return is_by_product(entry.name) ? (TwinEntry){0} : entry;
    }
    return (TwinEntry){0};
}
