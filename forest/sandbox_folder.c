#include "forest/sandbox_folder.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/caller.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/stores.h"
#include "forest/lease.h"

enum {
    /* More than a plain forest has, and removed in a few milliseconds. */
    MOST_REMOVED_AT_ONCE = 512,
    LOWEST_PRIORITY = 19,
};

/*
 * A test's Unix socket may only just fit under linux-sandbox, so "spinney/sandbox/r0a1b2c" is as
 * long as its shortest, "sandbox/linux-sandbox/1". In a folder that others use too, a sweep must be
 * sure of what is ours, so the names are long; Bazel's own are longer still there.
 */
typedef struct SandboxNaming {
    LeaseNaming running, kept;
} SandboxNaming;

static const SandboxNaming short_names = {{"r", 6}, {KEPT_SANDBOX_SHORT, 6}};
static const SandboxNaming long_names = {{"spinney-run-", 16}, {KEPT_SANDBOX_LONG, 16}};

static int open_base(Arena *arena, const char *base, Error *error)
{
    int dir = open(base, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (dir >= 0)
        return dir;
    if (folder_make(arena, base, 0777, error) < 0)
        return -1;
    dir = open(base, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return dir < 0 ? error_errno(error, "open %s", base) : dir;
}

static int make_in(Arena *arena, const char *base, bool private, SandboxFolder *sandbox,
                   Error *error)
{
    const LeaseNaming *naming = sandbox->keep ? &sandbox->names->kept : &sandbox->names->running;
    const char *name;
    SCOPED_FD int dir = private ? lease_open_private(base, error) : open_base(arena, base, error);
    if (dir < 0 || (sandbox->fd = lease_create(arena, dir, naming, &name, error)) < 0)
        return error_wrap(error, "make a sandbox in %s", base);
    sandbox->path = path_join(arena, path_resolve(arena, base), name);
    sandbox->base = fd_take(&dir);
    return 0;
}

/* For an action without an output base, in order of preference. */
static Strings private_folders(Arena *arena)
{
    Strings folders = {0};
    FOR_EACH (const char *parent, STRINGS(caller.temporary_folder, "/var/tmp", "/tmp"))
        if (parent)
            strings_addf(arena, &folders, "%s/spinney-%u", parent, geteuid());
    return folders;
}

static int make_in_default(Arena *arena, const Action *action, SandboxFolder *sandbox, Error *error)
{
    if (*action->output_base &&
        make_in(arena, path_join(arena, action->output_base, STORE_SANDBOXES), false, sandbox,
                error) == 0)
        return 0;
    FOR_EACH (const char *folder, private_folders(arena))
        if (make_in(arena, folder, true, sandbox, error) == 0)
            return 0;
    return error_wrap(error, "no usual place will do, so set TMPDIR or --sandbox-base");
}

static bool is_default_base(Arena *arena, const Action *action, const char *base)
{
    return *action->output_base &&
           string_equal(path_resolve(arena, base),
                        path_join(arena, action->output_base, STORE_SANDBOXES));
}

int sandbox_folder_make(Arena *arena, const Action *action, const char *base, bool keep,
                        SandboxFolder *out, Error *error)
{
    if (base && !(base = path_absolute(arena, base, error)))
        return -1;
    *out = SANDBOX_FOLDER_NONE;
    out->keep = keep;
    out->names = !base || is_default_base(arena, action, base) ? &short_names : &long_names;
    return base ? make_in(arena, base, false, out, error)
                : make_in_default(arena, action, out, error);
}

/* It keeps only the lease and the base open: whoever reads our streams waits for them to close. */
static _Noreturn void remove_and_exit(Arena *arena, const SandboxFolder *sandbox)
{
    enum {
        LEASE,
        BASE,
        FIRST_UNUSED
    };
    int lease = fcntl(sandbox->fd, F_DUPFD, FIRST_UNUSED);
    int base = fcntl(sandbox->base, F_DUPFD, FIRST_UNUSED);
    if (dup2(lease, LEASE) < 0 || dup2(base, BASE) < 0 || close_range(FIRST_UNUSED, ~0U, 0) < 0 ||
        chdir("/") < 0)
        _exit(1);
    setsid();
    setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
    _exit(folder_remove(arena, BASE, path_name(sandbox->path), &(Error){0}) < 0);
}

/* The remover is a grandchild, so nobody has to wait for it. If it fails, a sweep finishes. */
static bool start_remover(Arena *arena, const SandboxFolder *sandbox)
{
    pid_t child = fork();
    if (child == 0) {
        pid_t remover = fork();
        if (remover == 0)
            remove_and_exit(arena, sandbox);
        _exit(remover < 0);
    }
    int status;
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

static int remove_sandbox(Arena *arena, const SandboxFolder *sandbox, Error *error)
{
    const char *name = path_name(sandbox->path);
    if (sandbox->dispose_later) {
        int result =
            folder_remove_if_small(arena, sandbox->base, name, MOST_REMOVED_AT_ONCE, error);
        if (result <= 0)
            return result;
        if (start_remover(arena, sandbox))
            return 0;
    }
    return folder_remove(arena, sandbox->base, name, error);
}

int sandbox_folder_dispose(Arena *arena, SandboxFolder *sandbox, Error *error)
{
    if (sandbox->fd < 0)
        return 0;
    int result = sandbox->keep ? 0 : remove_sandbox(arena, sandbox, error);
    fd_close(&sandbox->fd);
    lease_sweep(arena, sandbox->base, &sandbox->names->running);
    fd_close(&sandbox->base);
    return result < 0 ? error_wrap(error, "dispose of %s", sandbox->path) : 0;
}

const char *sandbox_folder_store(Arena *arena, const Action *action, const char *name, Error *error)
{
    if (*action->output_base) {
        const char *path = path_join(arena, path_join(arena, action->output_base, STORES), name);
        if (folder_make(arena, path_parent(arena, path), 0777, error) == 0 &&
            folder_make(arena, path, 0700, error) == 0)
            return path;
    }
    FOR_EACH (const char *folder, private_folders(arena)) {
        const char *path = path_join(arena, folder, name);
        SCOPED_FD int dir = lease_open_private(folder, error);
        if (dir >= 0 && folder_make(arena, path, 0700, error) == 0)
            return path;
    }
    return NULL;
}
