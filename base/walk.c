#include "base/walk.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/folder.h"
#include "base/path.h"

typedef struct {
    Arena *arena;
    const char *folder;
    WalkVisitor *visit;
    void *context;
    bool goes_on; /* after an entry that failed */
} LeafWalk;

static int walk_folder(const LeafWalk *walk, int dir, const char *path, const Strings *names,
                       Error *error);

static int walk_entry(const LeafWalk *walk, int dir, const char *path, Error *error)
{
    WalkEntry entry = {.path = path, .dir = dir, .name = path_name(path)};
    struct stat status;
    if (strlen(path) >= PATH_MAX)
        return error_set(error, ENAMETOOLONG, "%s holds a path of over %d bytes", walk->folder,
                         PATH_MAX - 1);
    if (fstatat(dir, entry.name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return error_errno(error, "look at %s/%s", walk->folder, path);
    entry.type = IFTODT(status.st_mode);
    if (entry.type != DT_DIR)
        return walk->visit(walk->context, &entry, error);

    Strings names;
    SCOPED_FD int inner = folder_open_beneath(dir, entry.name, O_PATH | O_DIRECTORY, 0);
    if (inner < 0)
        return error_errno(error, "open %s/%s", walk->folder, path);
    if (folder_list(walk->arena, inner, "", &names, error) < 0)
        return error_set(error, error->code, "list %s/%s: %s", walk->folder, path,
                         strerror(error->code));
    return names.count ? walk_folder(walk, inner, path, &names, error)
                       : walk->visit(walk->context, &entry, error);
}

static int walk_folder(const LeafWalk *walk, int dir, const char *path, const Strings *names,
                       Error *error)
{
    FOR_EACH (const char *name, *names)
        if (walk_entry(walk, dir, path_join(walk->arena, path, name), error) < 0 && !walk->goes_on)
            return -1;
    return 0;
}

static int walk_top(const LeafWalk *walk, Error *error)
{
    Strings names;
    SCOPED_FD int dir = open(walk->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0)
        return error_errno(error, "open the folder %s", walk->folder);
    if (folder_list(walk->arena, AT_FDCWD, walk->folder, &names, error) < 0)
        return -1;
    return walk_folder(walk, dir, "", &names, error);
}

int walk_leaves(Arena *arena, const char *folder, WalkVisitor *visit, void *context, Error *error)
{
    return walk_top(&(LeafWalk){arena, folder, visit, context, false}, error);
}

typedef struct {
    Arena *arena;
    unsigned char type;
    Strings paths;
} Finds;

static int take_if_of_type(void *context, const WalkEntry *entry, Error *error)
{
    (void)error;
    Finds *finds = context;
    if (entry->type == finds->type)
        strings_add(finds->arena, &finds->paths, entry->path);
    return 0;
}

Strings walk_find(Arena *arena, const char *folder, unsigned char type)
{
    Finds finds = {.arena = arena, .type = type};
    walk_top(&(LeafWalk){arena, folder, take_if_of_type, &finds, true}, &(Error){0});
    return finds.paths;
}
