#include "forest/shared/stub.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "forest/lease.h"
#include "forest/plant.h"

/* What a probe finds. It is the exit status of the probe's process, and is stored as a digit. */
typedef enum {
    FOUND_NOTHING, /* the probe itself failed, which says nothing of the kernel */
    FOUND_NO_ATTRIBUTES,
    FOUND_NO_DATA_LAYERS,
    FOUND_LAST_LAYER,
    FOUND_ANY_LAYER,
} ProbeResult;

static const LeaseNaming probing = {"spinney-probe-", 16};

int stub_make(int fd, off_t size, const char *redirect)
{
    if (ftruncate(fd, size) < 0 || fsetxattr(fd, "user.overlay.metacopy", "", 0, 0) < 0)
        return -1;
    return fsetxattr(fd, "user.overlay.redirect", redirect, strlen(redirect), 0);
}

/* Two lower layers, each with a stub for the one byte in the data layer. */
static int lay_out(int dir)
{
    FOR_EACH (const char *folder, STRINGS("first", "last", "data", "merged"))
        if (mkdirat(dir, folder, 0700) < 0)
            return -1;
    FOR_EACH (const char *path, STRINGS("first/in-first", "last/in-last")) {
        SCOPED_FD int stub = folder_open_beneath(dir, path, O_WRONLY | O_CREAT | O_EXCL, 0600);
        if (stub < 0 || stub_make(stub, 1, "/byte") < 0)
            return -1;
    }
    return plant_bytes(dir, "data/byte", 0600, "x", 1);
}

static bool shows_the_data(const char *path)
{
    char byte;
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && fd_read_fully(fd, &byte, 1) == 1 && byte == 'x';
}

/* This runs in the probe's own namespaces. */
static ProbeResult mount_and_read(const char *folder)
{
    if (chdir(folder) < 0)
        return FOUND_NOTHING;
    if (mount("spinney", "merged", "overlay", 0, "userxattr,lowerdir=first:last::data") < 0)
        return errno == EINVAL ? FOUND_NO_DATA_LAYERS : FOUND_NOTHING;
    if (!shows_the_data("merged/in-last"))
        return FOUND_NO_DATA_LAYERS;
    return shows_the_data("merged/in-first") ? FOUND_ANY_LAYER : FOUND_LAST_LAYER;
}

/* The child sends no SIGCHLD, so it can be waited for even where that signal is ignored. */
static ProbeResult try_in(int dir, const char *path)
{
    if (lay_out(dir) < 0)
        return errno == EOPNOTSUPP ? FOUND_NO_ATTRIBUTES : FOUND_NOTHING;
    pid_t child = syscall(SYS_clone, CLONE_NEWUSER | CLONE_NEWNS, NULL, NULL, NULL, NULL);
    if (child == 0)
        _exit(mount_and_read(path));
    int status;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL)) < 0 || !WIFEXITED(status))
        return FOUND_NOTHING;
    return WEXITSTATUS(status);
}

static ProbeResult recall_or_probe(Arena *arena, int dir, const char *path)
{
    struct utsname kernel;
    if (uname(&kernel) < 0)
        return FOUND_NOTHING;
    const char *name = arena_printf(arena, "stubs-on-%s", kernel.release);
    const char *known = file_read_link(arena, dir, name);
    if (known)
        return *known - '0';
    const char *folder;
    SCOPED_FD int lease = lease_create(arena, dir, &probing, &folder, &(Error){0});
    ProbeResult result = lease < 0 ? FOUND_NOTHING : try_in(lease, path_join(arena, path, folder));
    fd_close(&lease);
    lease_sweep(arena, dir, &probing);
    /* The answer is a link's target, which appears in one step. If that fails, we probe again. */
    if (result != FOUND_NOTHING)
        file_make_link(arena_printf(arena, "%d", result), path_join(arena, path, name),
                       &(Error){0});
    return result;
}

int stub_probe(Arena *arena, int dir, const char *path, bool *only_last, Error *error)
{
    ProbeResult result = recall_or_probe(arena, dir, path);
    switch (result) {
    case FOUND_ANY_LAYER:
    case FOUND_LAST_LAYER:
        *only_last = result == FOUND_LAST_LAYER;
        return 0;
    case FOUND_NO_ATTRIBUTES:
        return error_set(error, EOPNOTSUPP,
                         "files without copies need user attributes in %s, which a tmpfs has "
                         "from Linux 6.6 on, and data-only overlay layers, from Linux 6.16 on",
                         path);
    case FOUND_NO_DATA_LAYERS:
        return error_set(error, EOPNOTSUPP,
                         "files without copies need data-only overlay layers, which a user "
                         "namespace has from Linux 6.16 on");
    default:
        return error_set(error, EIO, "could not try an overlay with a data-only layer in %s", path);
    }
}
