#include "diagnosis/stable.h"

#include <stdlib.h>

#include "base/path.h"
#include "base/string_list.h"

enum {
    FIRST_EPHEMERAL_PORT = 32768
};

static const char *without_ephemeral_port(Arena *arena, const char *address)
{
    const char *colon = strrchr(address, ':');
    if (!colon || strtol(colon + 1, NULL, 10) < FIRST_EPHEMERAL_PORT)
        return address;
    return arena_printf(arena, "%.*s:*", (int)(colon - address), address);
}

const char *finding_stable_path(Arena *arena, const Finding *finding)
{
    if (string_equal(finding->rule, "network-access"))
        return without_ephemeral_port(arena, finding->path);
    /*
     * mkstemp's names cannot be told from chosen ones, and it is the folder that is not writable.
     * What lies directly in the home folder is a tool's own dot file, and worth telling apart.
     */
    if (string_equal(finding->rule, "write-denied")) {
        const char *folder = path_parent(arena, finding->path);
        if (!string_equal(folder, "~"))
            return path_join(arena, folder, "*");
    }
    return finding->path;
}
