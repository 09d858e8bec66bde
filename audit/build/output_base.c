#include "audit/build/output_base.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/process.h"
#include "bazel/client/folders.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/stores.h"
#include "proto/store/record_folder.h"

/*
 * The lock also marks the folder as one that an audit may empty. It holds the workspace's path, and
 * its mtime is that of the last audit.
 */
#define LOCK "spinney-audit.lock"
#define STATE "spinney-audit.state"
#define SERVER_PID "server/server.pid.txt"
#define BASES "audit"
#define LAST_RECORDS "last-audit"
#define PRUNED_SUFFIX ".pruned"

enum {
    LARGEST_FILE = 1 << 30,
    LONGEST_IDLE_SECONDS = 30 * 24 * 60 * 60,
};

/* Returns the locked descriptor, or -1 with errno; also if the base was pruned meanwhile. */
static int take_lock(Arena *arena, const char *base, int flags)
{
    const char *path = path_join(arena, base, LOCK);
    SCOPED_FD int lock = open(path, O_RDWR | O_CLOEXEC | flags, 0666);
    if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) < 0 || access(path, F_OK) < 0)
        return -1;
    return fd_take(&lock);
}

const char *audit_base_open(Arena *arena, const char *workspace, const char *chosen, Error *error)
{
    const char *path = chosen ? path_absolute(arena, chosen, error)
                              : user_cache_entry(arena, BASES, workspace, error);
    Strings names = {0};
    if (!path || folder_make(arena, path, 0777, error) < 0 ||
        folder_list(arena, AT_FDCWD, path, &names, error) < 0)
        return error_wrap_null(error, "the audit's output base (see --output-base)");
    if (names.count && !strings_contain(names, LOCK))
        return error_set_null(error, EEXIST,
                              "%s is not empty, and no audit made it; --output-base needs a folder "
                              "that may be emptied",
                              path);

    SCOPED_FD int lock = take_lock(arena, path, O_CREAT);
    if (lock < 0 && errno == EWOULDBLOCK)
        return error_set_null(
            error, EBUSY, "another audit is using %s; wait for it, or pass --output-base", path);
    if (lock < 0 || ftruncate(lock, 0) < 0 || fd_write_all(lock, workspace, strlen(workspace)) < 0)
        return error_errno_null(error, "lock %s", path);
    /* Bazel's logs hold the caller's variables. */
    if (chmod(path, 0700) < 0)
        return error_errno_null(error, "make %s private", path);
    fd_take(&lock); /* it stays open */
    return path;
}

bool audit_base_has_server(Arena *arena, const char *base)
{
    return file_exists_in(arena, base, SERVER_PID);
}

pid_t audit_base_server(Arena *arena, const char *base)
{
    const char *number = file_text(arena, path_join(arena, base, SERVER_PID));
    pid_t pid = number ? (pid_t)strtol(number, NULL, 10) : 0;
    Text line;
    if (file_read(arena, arena_printf(arena, "/proc/%d/cmdline", pid), LARGEST_FILE, &line,
                  &(Error){0}) < 0)
        return 0;

    /* The file outlives a killed server, whose id may since have gone to another process. */
    const char *option = arena_printf(arena, "--output_base=%s", path_resolve(arena, base));
    Strings words = strings_split_at_nuls(arena, line.bytes, line.length);
    return strings_contain(words, option) ? pid : 0;
}

bool audit_base_end_server(Arena *arena, const char *base)
{
    SCOPED_FD int server = process_open(audit_base_server(arena, base));
    process_end(server);
    return server >= 0;
}

int audit_base_redirect_records(Arena *arena, const char *base, const char *folder, Error *error)
{
    const char *records = path_join(arena, base, STORE_RECORDS);
    if (file_read_link(arena, AT_FDCWD, records) && unlink(records) < 0)
        return error_errno(error, "remove %s", records);
    if (!folder || string_equal(path_resolve(arena, folder), path_resolve(arena, records)))
        return 0;
    if (folder_remove_path(arena, records, error) < 0 ||
        folder_make(arena, path_parent(arena, records), 0777, error) < 0)
        return -1;
    return file_make_link(folder, records, error);
}

static bool was_used_lately(Arena *arena, const char *base)
{
    struct stat status;
    return stat(path_join(arena, base, LOCK), &status) == 0 &&
           time(NULL) - status.st_mtime < LONGEST_IDLE_SECONDS;
}

/* Returns a name for the base if it was removed, or NULL. A later audit retries what fails. */
static const char *prune_base(Arena *arena, const char *path)
{
    SCOPED_FD int lock = take_lock(arena, path, 0);
    Error ignored;
    Text workspace;
    if (lock < 0 || fd_read_all(arena, lock, LOCK, LARGEST_FILE, &workspace, &ignored) < 0)
        return NULL;
    bool orphaned = workspace.length && access(workspace.bytes, F_OK) < 0 && errno == ENOENT;
    if ((!orphaned && was_used_lately(arena, path)) || audit_base_server(arena, path))
        return NULL;
    /* Half a base must not be taken for a whole one. */
    const char *doomed = arena_printf(arena, "%s" PRUNED_SUFFIX, path);
    if (rename(path, doomed) < 0 || folder_remove_path(arena, doomed, &ignored) < 0)
        return NULL;
    return workspace.length ? workspace.bytes : path;
}

Strings audit_bases_prune(Arena *arena)
{
    Error ignored; /* without the folder there is nothing to prune */
    const char *folder = user_cache_path(arena, BASES, &ignored);
    Strings names = folder ? folder_names(arena, AT_FDCWD, folder) : (Strings){0}, pruned = {0};
    FOR_EACH (const char *entry, names) {
        const char *path = path_join(arena, folder, entry);
        if (string_ends_with(path, PRUNED_SUFFIX)) {
            folder_remove_path(arena, path, &ignored);
            continue;
        }
        const char *name = prune_base(arena, path);
        if (name)
            strings_add(arena, &pruned, name);
    }
    return pruned;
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

int audit_base_note(Arena *arena, const char *base, const char *folder, const char *settings,
                    Error *error)
{
    const char *state = describe_state(arena, folder, settings, error);
    return state ? file_write_string(arena, path_join(arena, base, STATE), state, error) : -1;
}

bool audit_base_matches(Arena *arena, const char *base, const char *folder, const char *settings)
{
    const char *state = describe_state(arena, folder, settings, &(Error){0});
    const char *noted = file_text(arena, path_join(arena, base, STATE));
    return state && noted && string_equal(noted, state);
}

int audit_base_reset(Arena *arena, const char *base, bool remember, Error *error)
{
    /* `bazel clean` would also remove the workspace's bazel-* links. */
    Strings names = remember
                        ? STRINGS(STATE, AUDIT_EXECUTION_LOG)
                        : STRINGS(STATE, AUDIT_EXECUTION_LOG, "action_cache", BAZEL_EXEC_ROOTS);
    FOR_EACH (const char *name, names)
        if (folder_remove_path(arena, path_join(arena, base, name), error) < 0)
            return -1;
    return 0;
}

void audit_base_note_last_records(Arena *arena, const char *workspace, const char *folder)
{
    Error ignored;
    const char *note = user_cache_entry(arena, LAST_RECORDS, workspace, &ignored);
    if (note)
        file_write_string(arena, note, folder, &ignored);
}

const char *audit_base_find_last_records(Arena *arena, const char *workspace)
{
    Error ignored;
    const char *note = user_cache_entry(arena, LAST_RECORDS, workspace, &ignored);
    const char *folder = note ? file_text(arena, note) : NULL;
    return folder && file_exists_in(arena, folder, RECORD_FOLDER_INDEX) ? folder : NULL;
}
