#include "audit/experiment/preload/preload.h"

#include <sys/statvfs.h>

#include "base/file.h"
#include "base/string_list.h"
#include "proto/action.h"

static const unsigned char library[] = {
#include "audit/experiment/preload/library.inc"
};

const char *preload_obstacle(const char *folder)
{
    struct statvfs file_system;
    if (strpbrk(folder, " :"))
        return "LD_PRELOAD cannot name a path with a space or a colon, which the sandbox base has";
    if (statvfs(folder, &file_system) == 0 && file_system.f_flag & ST_NOEXEC)
        return "the sandbox base is mounted noexec";
    return NULL;
}

static void append_to_variable(Arena *arena, Action *action, const char *name, const char *value)
{
    const char *old = action_getenv(action, name);
    action_setenv(arena, action, name,
                  old && *old ? arena_printf(arena, "%s:%s", old, value) : value);
}

int preload_install(Arena *arena, const PreloadSettings *settings, const char *path, Action *action,
                    Confinement *confinement, Error *error)
{
    char *copy = arena_bytes(arena, library, sizeof(library));
    PreloadSettings marked = *settings;
    memcpy(marked.mark, PRELOAD_MARK, sizeof(marked.mark));
    char *place = memmem(copy, sizeof(library), marked.mark, sizeof(marked.mark));
    if (!place)
        return error_set(error, ENOEXEC, "the preloaded library has no settings");
    memcpy(place, &marked, sizeof(marked));
    if (file_write_atomically(arena, path, copy, sizeof(library), error) < 0)
        return -1;

    append_to_variable(arena, action, "LD_PRELOAD", path);
    /* AddressSanitizer otherwise refuses to start unless it is the first library. */
    append_to_variable(arena, action, "ASAN_OPTIONS", "verify_asan_link_order=0");
    FIELD_ADD(arena, confinement, readable, path);
    return 0;
}
