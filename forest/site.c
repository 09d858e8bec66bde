#include "forest/site.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/folder.h"
#include "base/path.h"
#include "forest/lease.h"

#define PASSING "spinney-run-"
#define KEPT "spinney-kept-"

static int make_in(Arena *arena, const char *base, bool private, Site *site, Error *error)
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
        (site->fd = lease_create(arena, dir, site->keep ? KEPT : PASSING, &name, error)) < 0)
        return error_wrap(error, "make a sandbox in %s", base);
    site->path = path_join(arena, path_resolve(arena, base), name);
    site->base = fd_take(&dir);
    return 0;
}

static int make_in_default(Arena *arena, const Action *action, Site *site, Error *error)
{
    /* Not in its "sandbox" folder: Bazel stops if it finds anything of another's there. */
    if (*action->output_base &&
        make_in(arena, path_join(arena, action->output_base, "spinney/sandbox"), false, site,
                error) == 0)
        return 0;
    const char *parents[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"};
    for (size_t i = 0; i < COUNT_OF(parents); i++)
        if (parents[i] && *parents[i] == '/' &&
            make_in(arena, arena_printf(arena, "%s/spinney-%u", parents[i], geteuid()), true, site,
                    error) == 0)
            return 0;
    return error_wrap(error, "no usual place will do, so set TMPDIR or --sandbox-base");
}

int site_make(Arena *arena, const Action *action, const char *base, bool keep, Site *out,
              Error *error)
{
    Site site = SITE_NONE;
    site.keep = keep;
    if (base && !(base = path_absolute(arena, base, error)))
        return -1;
    if ((base ? make_in(arena, base, false, &site, error)
              : make_in_default(arena, action, &site, error)) < 0)
        return -1;
    *out = site;
    return 0;
}

int site_dispose(Arena *arena, Site *site, Error *error)
{
    if (site->fd < 0)
        return 0;
    int result = site->keep ? 0 : folder_remove(arena, site->base, path_name(site->path), error);
    fd_close(&site->fd);
    lease_sweep(arena, site->base, PASSING);
    fd_close(&site->base);
    return result < 0 ? error_wrap(error, "dispose of %s", site->path) : 0;
}
