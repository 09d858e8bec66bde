#include "forest/sources.h"

#include <fcntl.h>
#include <xxhash.h>

#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "forest/source_finder.h"

enum {
    DEEPEST_FOLDER = 400, /* within one source; this also ends a cycle of links */
    USUAL_RUN = 512,
    SHORTEST_KEPT_RUN = 16,
};

typedef struct {
    Arena *arena;
    SourceFinder *finder;
    const FileChanges *changes;
    const Memo *memo;
    Inputs found;
} Inspector;

/* The part of a source's status that matters. In the memo, its real path and a NUL follow. */
typedef struct {
    int64_t mode, size, inode;
    struct timespec modified, changed;
} SourceStatus;

static bool has_source(const Input *entry)
{
    return !entry->directory && input_source(entry);
}

static void add_entry(Inspector *inspector, Input *entry)
{
    ARENA_PUSH(inspector->arena, inspector->found.items, inspector->found.count, entry);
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
        .mode = status->mode & (S_IFMT | (changes->read_only ? 0555 : 0777)),
        .size = status->size,
        .modified = status->modified,
        .changed = status->changed,
        .inode = status->inode,
    };
    file->input.origin_case = INPUT__ORIGIN_SOURCE;
    file->input.source = real;
    file->modified.tv_sec -= changes->age_seconds;
    if (changes->toggle_group_write && !generated)
        file->mode ^= S_IWGRP;
    add_entry(inspector, &file->input);
}

static bool is_generated(const Input *entry)
{
    return exec_path_within_configuration(input_source(entry)) != NULL;
}

/* A source that is being inspected: a plan's entry, or something within one that is a folder. */
typedef struct {
    const Input *entry;
    bool generated;
    int depth;
    Text *notes; /* for the memo, or NULL */
} SourceInspection;

static int inspect(Inspector *inspector, SourceInspection inspection, Error *error);

static int add_folder(Inspector *inspector, SourceInspection outer, const char *real, Error *error)
{
    Arena *arena = inspector->arena;
    Strings names;
    if (outer.depth > DEEPEST_FOLDER)
        return error_set(error, ELOOP, "%s is over %d folders deep", real, DEEPEST_FOLDER);
    if (folder_list(arena, AT_FDCWD, real, &names, error) < 0)
        return -1;
    Input *folder = ARENA_NEW(arena, Input);
    *folder = *outer.entry;
    folder->directory = true;
    add_entry(inspector, folder);
    for (size_t i = 0; i < names.count; i++) {
        Input member = *outer.entry;
        member.path = path_join(arena, outer.entry->path, names.items[i]);
        member.origin_case = INPUT__ORIGIN_SOURCE;
        member.source = path_join(arena, real, names.items[i]);
        SourceInspection inner = {&member, outer.generated, outer.depth + 1, NULL};
        if (inspect(inspector, inner, error) < 0)
            return -1;
    }
    return 0;
}

static int add_found(Inspector *inspector, SourceInspection inspection, const char *real,
                     const SourceStatus *status, Error *error)
{
    if (S_ISDIR(status->mode))
        return add_folder(inspector, inspection, real, error);
    add_file(inspector, inspection.entry, real, status, inspection.generated);
    return 0;
}

static int inspect(Inspector *inspector, SourceInspection inspection, Error *error)
{
    struct stat found;
    const char *source = input_source(inspection.entry);
    const char *real = source_finder_find(inspector->finder, source, &found);
    if (!real)
        return error_errno(error, "find %s",
                           path_join(inspector->arena, inspector->finder->exec_root, source));
    SourceStatus status = {found.st_mode, found.st_size, found.st_ino, found.st_mtim,
                           found.st_ctim};
    if (inspection.notes) {
        text_add_bytes(inspection.notes, &status, sizeof(status));
        text_add_bytes(inspection.notes, real, strlen(real) + 1);
    }
    return add_found(inspector, inspection, real, &status, error);
}

/* Takes the next source's status from what the memo had. */
static int recall(Inspector *inspector, SourceInspection inspection, const char **notes,
                  Error *error)
{
    SourceStatus status;
    memcpy(&status, *notes, sizeof(status));
    const char *real = *notes + sizeof(status);
    *notes = real + strlen(real) + 1;
    return add_found(inspector, inspection, real, &status, error);
}

/* Entries whose sources are in the memo together. */
typedef struct {
    Input *const *entries;
    size_t count;
    uint64_t key;
} SourceRun;

/* A run ends where a hash says so. So actions with many inputs in common have runs in common. */
static SourceRun next_run(const Plan *plan, size_t start)
{
    const char *exec_root = plan->action->exec_root;
    SourceRun run = {plan->entries.items + start, 0, XXH3_64bits(exec_root, strlen(exec_root))};
    while (start + run.count < plan->entries.count) {
        const Input *entry = run.entries[run.count++];
        if (!has_source(entry))
            continue;
        uint64_t hash = XXH3_64bits(input_source(entry), strlen(input_source(entry)));
        run.key = XXH3_64bits_withSeed(&hash, sizeof(hash), run.key);
        if (hash % USUAL_RUN == 0)
            break;
    }
    return run;
}

static int inspect_run(Inspector *inspector, const SourceRun *run, Error *error)
{
    Arena *arena = inspector->arena;
    Text notes = text_new(arena);
    bool keeps = inspector->memo && run->count >= SHORTEST_KEPT_RUN;
    bool known = keeps && memo_load(arena, inspector->memo, run->key, &notes);
    const char *next_note = notes.bytes;
    for (size_t i = 0; i < run->count; i++) {
        Input *entry = run->entries[i];
        if (!has_source(entry)) {
            add_entry(inspector, entry);
            continue;
        }
        SourceInspection inspection = {entry, is_generated(entry), 0, keeps ? &notes : NULL};
        int result = known ? recall(inspector, inspection, &next_note, error)
                           : inspect(inspector, inspection, error);
        if (result < 0)
            return error_wrap(error, "stage %s", entry->path);
    }
    if (keeps && !known)
        memo_store(arena, inspector->memo, run->key, &notes);
    return 0;
}

int sources_inspect(Arena *arena, const Plan *plan, const FileChanges *changes, const Memo *memo,
                    Inputs *out, Error *error)
{
    SCOPED_SOURCE_FINDER SourceFinder finder = source_finder_new(arena, plan->action->exec_root);
    Inspector inspector = {
        .arena = arena,
        .finder = &finder,
        .changes = changes,
        .memo = memo,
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
    SCOPED_SOURCE_FINDER SourceFinder finder = source_finder_new(arena, exec_root);
    for (size_t i = 0; i < entries->count; i++) {
        const SourceFile *file = source_file_of(entries->items[i]);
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
    Inputs entries = {ARENA_ARRAY(arena, Input *, plan->entries.count), plan->entries.count};
    for (size_t i = 0; i < entries.count; i++) {
        const Input *entry = entries.items[i] = plan->entries.items[i];
        if (!has_source(entry))
            continue;
        const char *real =
            path_resolve(arena, path_join(arena, plan->action->exec_root, input_source(entry)));
        if (!path_is_beneath_any(real, folders->items, folders->count))
            continue;
        Input *moved = entries.items[i] = ARENA_NEW(arena, Input);
        *moved = *entry;
        moved->origin_case = INPUT__ORIGIN_SOURCE;
        moved->source = arena_printf(arena, "%s%s", mirror, real);
    }
    return entries;
}
