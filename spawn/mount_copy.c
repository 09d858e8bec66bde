#include "spawn/mount_copy.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"
#include "spawn/mount_calls.h"

static int copy_entry(Arena *arena, int folder, int copy, const char *name)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) < 0)
        return 0; /* It has just gone, or is a stale mount: the command could not use it either. */
    if (S_ISLNK(status.st_mode)) {
        const char *target = file_read_link(arena, folder, name);
        return target ? symlinkat(target, copy, name) : -1;
    }
    SCOPED_FD int entry = mount_clone(folder, name, 0);
    if (entry < 0)
        return errno == ENOENT ? 0 : -1;
    int made =
        S_ISDIR(status.st_mode) ? mkdirat(copy, name, 0755) : mknodat(copy, name, S_IFREG, 0);
    return made < 0 ? -1 : mount_attach(entry, copy, name);
}

int mount_copy_folder(Arena *arena, int folder, const Table *left_out, Error *error)
{
    Strings names;
    if (folder_list(arena, folder, ".", &names, error) < 0)
        return -1;
    /* Lookups from `folder` still find its own entries once it is covered. */
    SCOPED_FD int copy = mount_new("tmpfs", "mode=755", MOUNT_NOTHING_SPECIAL);
    if (copy < 0 || mount_attach(copy, folder, "") < 0)
        return error_errno(error, "mount a tmpfs");
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!table_find(left_out, name) && copy_entry(arena, folder, copy, name) < 0)
            return error_errno(error, "bind %s", name);
    }
    return fd_take(&copy);
}
