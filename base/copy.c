#include "base/copy.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"

/* The depth is bounded because each level holds two descriptors open. */
enum {
    DEEPEST = 400
};

typedef struct {
    int dir;
    const char *name;
} CopyEnd;

typedef struct {
    Arena *arena;
    int depth;
} Copy;

static int copy_entry(Copy copy, CopyEnd from, CopyEnd to, Error *error);

static int copy_file(CopyEnd from, CopyEnd to, const struct stat *status)
{
    SCOPED_FD int source = openat(from.dir, from.name, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return -1;
    SCOPED_FD int target = folder_open_beneath(to.dir, to.name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    mode_t mode = status->st_mode & 0777;
    if (target < 0 || fd_copy(source, target) < 0 || fchmod(target, mode) < 0 ||
        futimens(target, (struct timespec[]){status->st_atim, status->st_mtim}) < 0)
        return -1;
    return close(fd_take(&target));
}

static int copy_folder(Copy copy, CopyEnd from, CopyEnd to, mode_t mode, Error *error)
{
    Strings names;
    if (++copy.depth > DEEPEST)
        return error_set(error, ELOOP, "%s is over %d folders deep", from.name, DEEPEST);
    if (folder_list(copy.arena, from.dir, from.name, &names, error) < 0)
        return -1;
    SCOPED_FD int source = openat(from.dir, from.name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (source < 0)
        return error_errno(error, "open %s", from.name);
    SCOPED_FD int target = folder_make_beneath(to.dir, to.name, error);
    if (target < 0)
        return -1;
    FOR_EACH (const char *name, names)
        if (copy_entry(copy, (CopyEnd){source, name}, (CopyEnd){target, name}, error) < 0)
            return -1;
    if (fchmodat(to.dir, to.name, mode & 0777, 0) < 0)
        return error_errno(error, "set the mode of %s", to.name);
    return 0;
}

static int copy_entry(Copy copy, CopyEnd from, CopyEnd to, Error *error)
{
    struct stat status;
    int result = fstatat(from.dir, from.name, &status, AT_SYMLINK_NOFOLLOW);
    if (result < 0)
        return error_errno(error, "copy %s", from.name);
    if (S_ISDIR(status.st_mode))
        return copy_folder(copy, from, to, status.st_mode, error);

    if (S_ISREG(status.st_mode)) {
        result = copy_file(from, to, &status);
    } else if (S_ISLNK(status.st_mode)) {
        const char *target = file_read_link(copy.arena, from.dir, from.name);
        result = target ? symlinkat(target, to.dir, to.name) : -1;
    } else {
        result = mknodat(to.dir, to.name, status.st_mode, status.st_rdev);
    }
    return result < 0 ? error_errno(error, "copy %s", from.name) : 0;
}

int folder_copy(Arena *arena, int from_dir, const char *from, int to_dir, const char *to,
                Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    return copy_entry((Copy){&scratch, 0}, (CopyEnd){from_dir, from}, (CopyEnd){to_dir, to}, error);
}
