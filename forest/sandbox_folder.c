#include "forest/sandbox_folder.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/folder.h"
#include "base/path.h"
#include "forest/lease.h"

#define PASSING "spinney-run-"
#define KEPT "spinney-kept-"

static int make_in(Arena *arena, const char *base, bool private, SandboxFolder *sandbox,
                   Error *error)
{
    SCOPED_FD int dir =
        private ? lease_open_private(base, error) : open(base, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0 && !private) {
        if (folder_make(arena, base, 0777, error) < 0)
            return -1;
        if ((dir = open(base, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
            return error_errno(error, "open %s", base);
    }
    const char *name;
    if (dir < 0 ||
        (sandbox->fd = lease_create(arena, dir, sandbox->keep ? KEPT : PASSING, &name, error)) < 0)
        return error_wrap(error, "make a sandbox in %s", base);
    sandbox->path = path_join(arena, path_resolve(arena, base), name);
    sandbox->base = fd_take(&dir);
    return 0;
}

static int make_in_default(Arena *arena, const Action *action, SandboxFolder *sandbox, Error *error)
{
    /* Not in its "sandbox" folder: Bazel stops if it finds anything of another's there. */
    if (*action->output_base &&
        make_in(arena, path_join(arena, action->output_base, "spinney/sandbox"), false, sandbox,
                error) == 0)
        return 0;
    const char *parents[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"};
    for (size_t i = 0; i < COUNT_OF(parents); i++)
        if (parents[i] && *parents[i] == '/' &&
            make_in(arena, arena_printf(arena, "%s/spinney-%u", parents[i], geteuid()), true,
                    sandbox, error) == 0)
            return 0;
    return error_wrap(error, "no usual place will do, so set TMPDIR or --sandbox-base");
}

int sandbox_folder_make(Arena *arena, const Action *action, const char *base, bool keep,
                        SandboxFolder *out, Error *error)
{
    SandboxFolder sandbox = SANDBOX_FOLDER_NONE;
    sandbox.keep = keep;
    if (base && !(base = path_absolute(arena, base, error)))
        return -1;
    if ((base ? make_in(arena, base, false, &sandbox, error)
              : make_in_default(arena, action, &sandbox, error)) < 0)
        return -1;
    *out = sandbox;
    return 0;
}

int sandbox_folder_dispose(Arena *arena, SandboxFolder *sandbox, Error *error)
{
    if (sandbox->fd < 0)
        return 0;
    int result =
        sandbox->keep ? 0 : folder_remove(arena, sandbox->base, path_name(sandbox->path), error);
    fd_close(&sandbox->fd);
    lease_sweep(arena, sandbox->base, PASSING);
    fd_close(&sandbox->base);
    return result < 0 ? error_wrap(error, "dispose of %s", sandbox->path) : 0;
}
