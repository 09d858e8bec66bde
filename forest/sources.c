#include "forest/sources.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "forest/source_finder.h"

enum {
    DEEPEST_FOLDER = 400, /* within one source */
    USUAL_RUN = 512,
    SHORTEST_KEPT_RUN = 16,
};

typedef struct {
    Arena *arena;
    SourceFinder *finder;
    const FileChanges *changes;
    const Memo *memo;
    const Inputs *members; /* of the directory inputs */
    Inputs found;
} Inspector;

/* The part of a source's status that matters. */
typedef struct {
    int64_t mode, size, inode;
    struct timespec modified, changed;
} SourceStatus;

/* Each string is a source's real path, or the target of a link that stays one. */
static const MemoType statuses = {"source statuses", sizeof(SourceStatus)};

/*
 * It depends on nothing but the one file, so that actions can still share layers. Times from 1970
 * to 2050 become ones from 2020 back to 1980, all of which a zip file can hold. The path breaks the
 * ties that files of one checkout often have, and that a remote worker's would not.
 */
static struct timespec reverse_time(struct timespec time, const char *path)
{
    const int64_t billion = 1000000000, latest = 1600000000;
    int64_t seconds = MIN(MAX(time.tv_sec, 0), 2 * latest - 1);
    int64_t nanos = latest * billion - (seconds * billion + time.tv_nsec) / 2;
    nanos += (int64_t)(string_hash(0, path) % 1000);
    return (struct timespec){nanos / billion, nanos % billion};
}

/* Adds a copy of an entry, for the caller to change. */
static Input *add_copy(Arena *arena, Inputs *inputs, const Input *entry)
{
    Input *copy = ARENA_NEW(arena, Input);
    *copy = *entry;
    LIST_ADD(arena, inputs, copy);
    return copy;
}

static void add_file(Inspector *inspector, const Input *entry, const char *real,
                     const SourceStatus *status, bool generated)
{
    const FileChanges *changes = inspector->changes;
    SourceFile *file = ARENA_NEW(inspector->arena, SourceFile);
    *file = (SourceFile){
        .input = *entry,
        .spelt_source = input_source(entry),
        .source_mode = status->mode,
        .mode = status->mode & (S_IFMT | ACCESSPERMS),
        .size = status->size,
        .modified = changes->reversed_times ? reverse_time(status->modified, entry->path)
                                            : status->modified,
        .changed = status->changed,
        .inode = status->inode,
    };
    file->input.origin_case = INPUT__ORIGIN_SOURCE;
    file->input.source = real;
    if (changes->other_modes && !generated)
        file->mode = (file->mode ^ S_IWGRP) | S_IXUSR | S_IXGRP | S_IXOTH;
    LIST_ADD(inspector->arena, &inspector->found, &file->input);
}

/* A folder whose contents are being inspected. */
typedef struct OpenFolder {
    const char *real;
    const struct OpenFolder *outer;
    int depth;
    bool generated;
} OpenFolder;

static bool is_open(const OpenFolder *folder, const char *real)
{
    for (; folder; folder = folder->outer)
        if (path_beneath(folder->real, real))
            return true;
    return false;
}

/*
 * Returns the real path of an entry's source, or the target of a link that cannot be followed.
 * `folder` holds the entry, and is NULL for one of the plan's. NULL on failure.
 */
static const char *look_at(Inspector *inspector, const Input *entry, const OpenFolder *folder,
                           SourceStatus *out, Error *error)
{
    struct stat found;
    const char *real = source_finder_find(inspector->finder, input_source(entry), &found);
    if (real && S_ISDIR(found.st_mode)) /* a link to ".." is found as it is spelt */
        real = path_resolve(inspector->arena, real);
    if (real && !(S_ISDIR(found.st_mode) && is_open(folder, real))) {
        *out = (SourceStatus){found.st_mode, found.st_size, found.st_ino, found.st_mtim,
                              found.st_ctim};
        return real;
    }
    int cause = real ? ELOOP : errno;
    const char *path =
        path_join(inspector->arena, inspector->finder->exec_root, input_source(entry));
    bool is_member = folder || inputs_at(inspector->members, entry->path) == entry;
    const char *target = is_member ? file_read_link(inspector->arena, AT_FDCWD, path) : NULL;
    *out = (SourceStatus){.mode = S_IFLNK};
    errno = cause;
    if (!target)
        error_describe_errno(error, "find %s", path);
    return target;
}

static int add_found(Inspector *inspector, const Input *entry, const OpenFolder *outer,
                     const char *real, const SourceStatus *status, Error *error);

static int add_folder(Inspector *inspector, const Input *entry, const OpenFolder *folder,
                      Error *error)
{
    Arena *arena = inspector->arena;
    Strings names;
    if (folder->depth > DEEPEST_FOLDER)
        return error_set(error, ELOOP, "%s is over %d folders deep", folder->real, DEEPEST_FOLDER);
    if (folder_list(arena, AT_FDCWD, folder->real, &names, error) < 0)
        return -1;
    add_copy(arena, &inspector->found, entry)->directory = true;
    FOR_EACH (const char *name, names) {
        Input member = *entry;
        member.path = path_join(arena, entry->path, name);
        member.origin_case = INPUT__ORIGIN_SOURCE;
        member.source = path_join(arena, folder->real, name);
        SourceStatus status;
        const char *real = look_at(inspector, &member, folder, &status, error);
        if (!real || add_found(inspector, &member, folder, real, &status, error) < 0)
            return -1;
    }
    return 0;
}

static int add_found(Inspector *inspector, const Input *entry, const OpenFolder *outer,
                     const char *real, const SourceStatus *status, Error *error)
{
    bool generated =
        outer ? outer->generated : exec_path_within_configuration(input_source(entry)) != NULL;
    if (S_ISDIR(status->mode))
        return add_folder(inspector, entry,
                          &(OpenFolder){real, outer, outer ? outer->depth + 1 : 0, generated},
                          error);
    if (S_ISLNK(status->mode)) {
        Input *link = add_copy(inspector->arena, &inspector->found, entry);
        link->origin_case = INPUT__ORIGIN_SYMLINK_TARGET;
        link->symlink_target = real;
    } else {
        add_file(inspector, entry, real, status, generated);
    }
    return 0;
}

/* Entries whose sources are in the memo together. */
typedef struct {
    Input *const *entries;
    size_t count, source_count;
    uint64_t key;
} SourceRun;

/* A run ends where a hash says so. So actions with many inputs in common have runs in common. */
static SourceRun next_run(const Plan *plan, size_t start)
{
    const char *exec_root = plan->action->exec_root;
    SourceRun run = {plan->entries.items + start, 0, 0, string_hash(0, exec_root)};
    while (start + run.count < plan->entries.count) {
        const Input *entry = run.entries[run.count++];
        if (!input_has_file(entry))
            continue;
        run.source_count++;
        uint64_t hash = string_hash(0, input_source(entry));
        run.key = XXH3_64bits_withSeed(&hash, sizeof(hash), run.key);
        if (hash % USUAL_RUN == 0)
            break;
    }
    return run;
}

static int look_at_run(Inspector *inspector, const SourceRun *run, MemoEntry *out, Error *error)
{
    Arena *arena = inspector->arena;
    const Memo *memo = run->count >= SHORTEST_KEPT_RUN ? inspector->memo : NULL;
    const char *name = arena_printf(arena, "%" PRIx64, run->key);
    if (memo_recall(arena, memo, &statuses, name, out) && out->strings.count == run->source_count)
        return 0;
    SourceStatus *found = ARENA_ARRAY(arena, SourceStatus, run->source_count);
    *out = (MemoEntry){.records = found};
    FOR_EACH_IN (const Input *entry, run->entries, run->count) {
        if (!input_has_file(entry))
            continue;
        const char *real = look_at(inspector, entry, NULL, found++, error);
        if (!real)
            return error_wrap(error, "stage %s", entry->path);
        strings_add(arena, &out->strings, real);
    }
    memo_keep(arena, memo, &statuses, name, out);
    return 0;
}

static int inspect_run(Inspector *inspector, const SourceRun *run, Error *error)
{
    MemoEntry sources;
    if (look_at_run(inspector, run, &sources, error) < 0)
        return -1;
    const char *const *real = sources.strings.items;
    const SourceStatus *status = sources.records;
    FOR_EACH_IN (Input *entry, run->entries, run->count) {
        if (!input_has_file(entry))
            LIST_ADD(inspector->arena, &inspector->found, entry);
        else if (add_found(inspector, entry, NULL, *real++, status++, error) < 0)
            return error_wrap(error, "stage %s", entry->path);
    }
    return 0;
}

int sources_inspect(Arena *arena, const Plan *plan, const FileChanges *changes, const Memo *memo,
                    Inputs *out, Error *error)
{
    SCOPED(source_finder_close)
    SourceFinder finder = source_finder_new(arena, plan->action->exec_root);
    Inspector inspector = {
        .arena = arena,
        .finder = &finder,
        .changes = changes,
        .memo = memo,
        .members = &plan->members,
        .found = {ARENA_ARRAY(arena, Input *, plan->entries.count), 0},
    };
    for (size_t start = 0; start < plan->entries.count;) {
        SourceRun run = next_run(plan, start);
        if (inspect_run(&inspector, &run, error) < 0)
            return -1;
        start += run.count;
    }
    *out = inspector.found;
    return 0;
}

int sources_confirm(Arena *arena, const char *exec_root, const Inputs *entries, Error *error)
{
    SCOPED(source_finder_close) SourceFinder finder = source_finder_new(arena, exec_root);
    FOR_EACH (const Input *entry, *entries) {
        const SourceFile *file = source_file_of(entry);
        struct stat now;
        if (file && (!source_finder_find(&finder, file->spelt_source, &now) ||
                     now.st_size != file->size || now.st_mode != file->source_mode))
            return error_set(error, ESTALE,
                             "the input %s changed during the build, so the action may have seen "
                             "it with its old size or mode; run it again",
                             file->input.path);
    }
    return 0;
}

Inputs sources_mirror(Arena *arena, const Plan *plan, const Strings *folders, const char *mirror)
{
    Inputs entries = {0};
    FOR_EACH (const Input *original, plan->entries) {
        Input *entry = add_copy(arena, &entries, original);
        if (!input_has_file(entry))
            continue;
        const char *real =
            path_resolve(arena, path_join(arena, plan->action->exec_root, input_source(entry)));
        if (path_is_beneath_any(real, *folders)) {
            entry->origin_case = INPUT__ORIGIN_SOURCE;
            entry->source = arena_printf(arena, "%s%s", mirror, real);
        }
    }
    return entries;
}
