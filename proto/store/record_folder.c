#include "proto/store/record_folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/table.h"
#include "proto/codec/message.h"
#include "proto/store/migration.h"
#include "proto/store/record_file.h"
#include "proto/store/record_parts.h"

enum {
    KEY_DIGITS = 16,
    DEEPEST_SHARD = 3,
};

static bool is_key(const char *text)
{
    return strspn(text, "0123456789abcdef") == KEY_DIGITS;
}

/* Whether record_store chose this name. */
static bool is_stored_name(const char *name)
{
    return is_key(name) && name[KEY_DIGITS] == '-' && is_key(name + KEY_DIGITS + 1) &&
           string_equal(name + 2 * KEY_DIGITS + 1, RECORD_SUFFIX);
}

static bool identify(const char *path, uint64_t *target)
{
    FrameHeader header;
    if (is_stored_name(path_name(path)))
        *target = strtoull(path_name(path), NULL, 16);
    else if (frame_peek(path, &header) && header.kind == FRAME_RECORD)
        *target = header.target;
    else
        return false;
    return true;
}

/* Whether a Record may have been emptied, which leaves nothing to tell it by. */
static bool may_be_emptied_record(const char *path)
{
    static const char *const other_kinds[] = {
        ".baseline", ".bazel", ".buildozer", ".bzl",   ".err",       ".html",
        ".json",     ".lock",  ".log",       ".md",    ".py",        ".rules",
        ".sarif",    ".txt",   ".xml",       "/BUILD", "/WORKSPACE",
    };
    struct stat status;
    return stat(path, &status) == 0 && status.st_size == 0 &&
           !string_ends_with_any(path, STRINGS_IN(other_kinds));
}

static RecordSource pick_records(Arena *arena, const char *folder, const Strings *names)
{
    RecordSource source = {.folder = folder};
    Strings others = {0};
    Table suffixes = {0};
    table_add(arena, &suffixes, RECORD_SUFFIX);
    FOR_EACH (const char *name, *names) {
        const char *suffix = strrchr(name, '.');
        RecordEntry entry = {.path = path_join(arena, folder, name)};
        /* A hidden file may be one that is still being written. */
        if (name[0] == '.' || !(is_stored_name(name) || file_is_regular(entry.path)))
            continue;
        if (identify(entry.path, &entry.target)) {
            ARENA_PUSH(arena, source.entries, source.count, entry);
            table_add(arena, &suffixes, suffix ?: RECORD_SUFFIX);
        } else {
            strings_add(arena, &others, entry.path);
        }
    }
    bool audited = strings_contain(*names, RECORD_FOLDER_INDEX);
    FOR_EACH (const char *path, others) {
        const char *suffix = strrchr(path_name(path), '.');
        if ((suffix && table_find(&suffixes, suffix)) || (!audited && may_be_emptied_record(path)))
            ARENA_PUSH(arena, source.entries, source.count, (RecordEntry){path, 0});
    }
    return source;
}

int record_folder_list(Arena *arena, const char *folder, RecordSource *out, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Strings names;
    if (folder_list(&scratch, AT_FDCWD, folder, &names, error) < 0)
        return -1;
    *out = pick_records(arena, folder, &names);
    return 0;
}

static int add_folder(Arena *arena, RecordSources *sources, const char *folder, int depth,
                      Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Strings names;
    if (folder_list(&scratch, AT_FDCWD, folder, &names, error) < 0)
        return -1;
    RecordSource source = pick_records(arena, folder, &names);
    bool audited = strings_contain(names, RECORD_FOLDER_INDEX);
    if (source.count || audited)
        LIST_ADD(arena, sources, source);

    for (size_t i = 0; i < names.count && !audited && depth < DEEPEST_SHARD; i++) {
        if (names.items[i][0] == '.' || is_stored_name(names.items[i]))
            continue;
        const char *inner = path_join(arena, folder, names.items[i]);
        if (file_is_folder(inner) && add_folder(arena, sources, inner, depth + 1, error) < 0)
            return -1;
    }
    return 0;
}

int record_sources_add(Arena *arena, RecordSources *sources, const char *path, Error *error)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return error_errno(error, "%s", path);
    if (S_ISDIR(status.st_mode))
        return add_folder(arena, sources, path, 0, error);

    RecordSource source = {.entries = ARENA_NEW(arena, RecordEntry), .count = 1};
    source.entries->path = path;
    identify(path, &source.entries->target); /* if it is no Record, reading it will say why */
    LIST_ADD(arena, sources, source);
    return 0;
}

int record_folder_clear(Arena *arena, const char *folder, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Strings names;
    if (folder_list(&scratch, AT_FDCWD, folder, &names, error) < 0)
        return error->code == ENOENT ? 0 : -1;
    FOR_EACH (const char *name, names) {
        const char *path = path_join(&scratch, folder, name);
        if ((is_stored_name(name) || string_equal(name, RECORD_FOLDER_INDEX)) && unlink(path) < 0)
            return error_errno(error, "remove %s", path);
    }
    return record_parts_sweep(&scratch, folder, &(Table){0}, error);
}

int record_folder_read_index(Arena *arena, const char *folder, AuditIndex **out, Error *error)
{
    const char *path = path_join(arena, folder, RECORD_FOLDER_INDEX);
    AuditIndex *index = frame_read(arena, FRAME_AUDIT, &audit_index__descriptor, path, error);
    if (!index && error->code != ENOENT)
        return error_wrap(error, "cannot read the index %s", path);
    if (index && index->facts)
        facts_migrate(arena, index->facts);
    *out = index;
    return 0;
}

int record_folder_write_index(Arena *arena, const char *folder, const AuditIndex *index,
                              Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Text message = message_bytes(&scratch, &index->base);
    return frame_write(&scratch, (FrameHeader){.kind = FRAME_AUDIT}, &message,
                       path_join(&scratch, folder, RECORD_FOLDER_INDEX), error);
}
