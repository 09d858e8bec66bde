#include "audit/job/fetch_records.h"

#include <fcntl.h>

#include "audit/job/fetch.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "diagnosis/survey/survey.h"
#include "proto/codec/message.h"
#include "proto/gap.h"
#include "proto/store/record_file.h"

/* In the folder of records: the names that the last call stored, one on each line. */
#define PUBLISHED ".fetches"

enum {
    LARGEST_LIST = 1 << 30 /* bytes */
};

static Record *record_of_untraced(Arena *arena, const char *request_path, Error *error)
{
    StrategyRequest *request = fetch_read_request(arena, request_path, error);
    if (!request)
        return NULL;
    Record *record = record_new(arena, request->action);
    record->presentation->method = PRESENTATION__METHOD__IN_PLACE;
    record->trace->tracer = "none";
    trace_add_gap(arena, record->trace, "not-traced",
                  "a command of this fetch was not traced to its end");
    return record;
}

static int publish_command(Arena *arena, const char *request_path, const Fetch *watched,
                           const char *folder, Text *published, Error *error)
{
    const char *path = fetch_record_path(arena, request_path);
    Record *record = access(path, F_OK) == 0 ? record_read(arena, path, error)
                                             : record_of_untraced(arena, request_path, error);
    if (!record)
        return -1;
    Fetch *fetch = record->action->fetch;
    if (!fetch)
        return error_set(error, EINVAL, "%s is not the Record of a fetch", path);
    FIELD_SET(fetch, watched_files, STRINGS_OF(watched, watched_files));
    FIELD_SET(fetch, watched_trees, STRINGS_OF(watched, watched_trees));
    fetch->watches_unknown = watched->watches_unknown;
    if (fetch->watches_unknown)
        trace_add_gap(
            arena, record->trace, "watches-unknown",
            "Bazel did not keep what it watches for this fetch (--notrack_incremental_state)");
    survey_fetch(arena, record);
    const char *stored = record_store(arena, record, folder, error);
    if (!stored)
        return -1;
    text_printf(published, "%s\n", path_name(stored));
    return 0;
}

static int publish_fetch(Arena *arena, const char *source, const char *folder, Text *published,
                         Error *error)
{
    const char *watch_list = path_join(arena, source, FETCH_WATCHED);
    if (access(watch_list, F_OK) < 0)
        return 0;
    Text bytes;
    Strings names = {0};
    if (file_read(arena, watch_list, LARGEST_LIST, &bytes, error) < 0 ||
        folder_list(arena, AT_FDCWD, source, &names, error) < 0)
        return -1;
    Fetch *watched = message_decode(arena, &fetch__descriptor, bytes.bytes, bytes.length, error);
    if (!watched)
        return error_wrap(error, "%s", watch_list);
    for (size_t i = 0; i < watched->n_watched_files; i++)
        watched->watched_files[i] = path_resolve(arena, watched->watched_files[i]);
    for (size_t i = 0; i < watched->n_watched_trees; i++)
        watched->watched_trees[i] = path_resolve(arena, watched->watched_trees[i]);

    FOR_EACH (const char *name, names) {
        if (!string_ends_with(name, FETCH_REQUEST_SUFFIX))
            continue;
        SCOPED_ARENA Arena scratch = arena_like(arena);
        const char *request_path = path_join(&scratch, source, name);
        if (publish_command(&scratch, request_path, watched, folder, published, error) < 0)
            return -1;
    }
    return 0;
}

static int remove_published(Arena *arena, const char *folder, Error *error)
{
    const char *list = path_join(arena, folder, PUBLISHED);
    if (access(list, F_OK) < 0)
        return 0;
    Text text;
    if (file_read(arena, list, LARGEST_LIST, &text, error) < 0)
        return -1;
    FOR_EACH (const char *name, strings_split(arena, text.bytes, '\n')) {
        const char *path = path_join(arena, folder, path_name(name));
        if (string_ends_with(path, RECORD_SUFFIX) && unlink(path) < 0 && errno != ENOENT)
            return error_errno(error, "remove %s", path);
    }
    return unlink(list) < 0 ? error_errno(error, "remove %s", list) : 0;
}

int fetch_records_publish(Arena *arena, const char *output_base, const char *folder, Error *error)
{
    if (remove_published(arena, folder, error) < 0)
        return -1;
    const char *sources = path_join(arena, output_base, STORE_FETCHES);
    Strings names = {0};
    if (access(sources, F_OK) == 0 && folder_list(arena, AT_FDCWD, sources, &names, error) < 0)
        return -1;

    Text published = text_new(arena);
    FOR_EACH (const char *name, names) {
        SCOPED_ARENA Arena scratch = arena_like(arena);
        const char *source = path_join(&scratch, sources, name);
        if (publish_fetch(&scratch, source, folder, &published, error) < 0)
            return -1;
    }
    if (published.length == 0)
        return 0;
    return file_write_string(arena, path_join(arena, folder, PUBLISHED), published.bytes, error);
}
