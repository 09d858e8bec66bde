#include "audit/build/output_base.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/user_cache.h"
#include "bazel/names/exec_root.h"
#include "proto/store/record_folder.h"

/* The lock also marks the folder as one that an audit may empty. */
#define LOCK "spinney-audit.lock"
#define STATE "spinney-audit.state"

enum {
    LARGEST_FILE = 1 << 30
};

static const char *default_path(Arena *arena, const char *workspace, Error *error)
{
    uint64_t key = XXH3_64bits(workspace, strlen(workspace));
    return user_cache_path(arena, arena_printf(arena, "audit/%016" PRIx64, key), error);
}

int audit_base_open(Arena *arena, const char *workspace, const char *chosen, AuditBase *out,
                    Error *error)
{
    const char *path =
        chosen ? path_absolute(arena, chosen, error) : default_path(arena, workspace, error);
    Strings names = {0};
    if (!path || folder_make(arena, path, 0777, error) < 0 ||
        folder_list(arena, AT_FDCWD, path, &names, error) < 0)
        return error_wrap(error, "the audit's output base (see --output-base)");
    if (names.count && !strings_contain(names.items, names.count, LOCK))
        return error_set(error, EEXIST,
                         "%s is not empty, and no audit made it; --output-base needs a folder "
                         "that may be emptied",
                         path);

    SCOPED_FD int lock = open(path_join(arena, path, LOCK), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) < 0)
        return errno != EWOULDBLOCK
                   ? error_errno(error, "lock %s", path)
                   : error_set(error, EBUSY,
                               "another audit is using %s; wait for it, or pass --output-base",
                               path);
    *out = (AuditBase){
        .path = path,
        .execution_log = path_join(arena, path, "spinney-audit.log"),
        .records = path_join(arena, path, "spinney/records"),
        .lock = fd_take(&lock),
    };
    return 0;
}

bool audit_base_has_server(Arena *arena, const AuditBase *base)
{
    return access(path_join(arena, base->path, "server/server.pid.txt"), F_OK) == 0;
}

static const char *describe_state(Arena *arena, const char *folder, const char *settings,
                                  Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Text index;
    if (file_read(&scratch, path_join(arena, folder, RECORD_FOLDER_INDEX), LARGEST_FILE, &index,
                  error) < 0)
        return NULL;
    return arena_printf(arena, "%016" PRIx64 " %s\n",
                        (uint64_t)XXH3_64bits(index.bytes, index.length), settings);
}

int audit_base_note(Arena *arena, const AuditBase *base, const char *folder, const char *settings,
                    Error *error)
{
    const char *state = describe_state(arena, folder, settings, error);
    if (!state)
        return -1;
    return file_write_atomically(arena, path_join(arena, base->path, STATE), state, strlen(state),
                                 error);
}

bool audit_base_matches(Arena *arena, const AuditBase *base, const char *folder,
                        const char *settings)
{
    Error ignored; /* what cannot be read does not match */
    Text noted;
    const char *state = describe_state(arena, folder, settings, &ignored);
    return state &&
           file_read(arena, path_join(arena, base->path, STATE), LARGEST_FILE, &noted, &ignored) ==
               0 &&
           string_equal(noted.bytes, state);
}

int audit_base_reset(Arena *arena, const AuditBase *base, bool remember, Error *error)
{
    /* Not `bazel clean`, which would also remove the workspace's bazel-* links. */
    const char *names[] = {STATE, base->execution_log, "action_cache", BAZEL_EXEC_ROOTS};
    for (size_t i = 0; i < (remember ? 2 : COUNT_OF(names)); i++)
        if (folder_remove_path(arena, path_join(arena, base->path, names[i]), error) < 0)
            return -1;
    return 0;
}
