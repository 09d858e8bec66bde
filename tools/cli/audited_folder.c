#include "tools/cli/audited_folder.h"

#include "base/folder.h"
#include "diagnosis/report/logged.h"
#include "proto/message.h"
#include "proto/record_parts.h"
#include "tools/cli/console.h"
#include "tools/cli/progress.h"

/* Bazel's exit codes. */
enum {
    BAZEL_TESTS_FAILED = 3,
    BAZEL_INTERRUPTED = 8,
    KILLED_BY_A_SIGNAL = 128,
};

/* The index that a build adds to: an earlier one's actions, and nothing else of it. */
static AuditIndex *continue_index(Arena *arena, const char *folder, Error *error)
{
    AuditIndex *earlier, *index = message_new(arena, &audit_index__descriptor);
    if (record_folder_read_index(arena, folder, &earlier, error) < 0)
        return NULL;
    if (earlier) {
        index->actions = earlier->actions;
        index->n_actions = earlier->n_actions;
    }
    return index;
}

int audited_folder_open(Arena *arena, const AuditedBuild *build, Error *error)
{
    if (folder_make(arena, build->folder, 0777, error) < 0 ||
        (!build->incremental && record_folder_clear(arena, build->folder, error) < 0))
        return -1;
    AuditIndex *index = continue_index(arena, build->folder, error);
    if (!index)
        return -1;
    index->build = COVERAGE__BUILD__INTERRUPTED;
    return record_folder_write_index(arena, build->folder, index, error);
}

static Coverage__Build build_result(int exit_code)
{
    if (exit_code == 0)
        return COVERAGE__BUILD__SUCCEEDED;
    if (exit_code == BAZEL_TESTS_FAILED)
        return COVERAGE__BUILD__TESTS_FAILED;
    if (exit_code == BAZEL_INTERRUPTED || exit_code > KILLED_BY_A_SIGNAL)
        return COVERAGE__BUILD__INTERRUPTED;
    return COVERAGE__BUILD__FAILED;
}

/* Stores what only this machine knows about the folder's records: their host and Bazel's facts. */
static int seal_folder(Arena *arena, const AuditedBuild *build, const Rules *rules,
                       AuditIndex *index, Error *error)
{
    RecordSource source;
    if (record_folder_write_index(arena, build->folder, index, error) < 0 ||
        record_folder_list(arena, build->folder, &source, error) < 0)
        return -1;
    source.folder = NULL; /* its index has nothing to add yet */
    Tally tally =
        gather_with_progress(arena, &(RecordSources){&source, 1}, (GatherOptions){.rules = rules});

    const Report *report = tally.report;
    index->inventory = report->n_inventories ? report->inventories[0] : NULL;
    index->host_roots = report->host_roots;
    index->n_host_roots = report->n_host_roots;
    if (build->incremental && !report->coverage->n_damaged &&
        record_parts_sweep(arena, build->folder, &tally.shared_parts, error) < 0)
        return -1;
    return record_folder_write_index(arena, build->folder, index, error);
}

int audited_folder_close(Arena *arena, const AuditedBuild *build, const Rules *rules, Error *error)
{
    AuditIndex *index = continue_index(arena, build->folder, error);
    if (!index)
        return -1;
    index->build = build_result(build->exit_code);
    /* A build that stopped early is reported as such, and may well have no log. */
    if (logged_import(arena, index, build->execution_log, build->folder, error) < 0 &&
        index->build < COVERAGE__BUILD__INTERRUPTED)
        index->log_failure = arena_string(arena, error->message);
    if (build->incremental)
        logged_drop_outdated(arena, index, build->folder);
    return seal_folder(arena, build, rules, index, error);
}

int audited_folder_adopt(Arena *arena, const char *folder, const char *log, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    RecordSource source;
    if (record_folder_list(&scratch, folder, &source, error) < 0)
        return -1;
    if (source.count == 0)
        return error_set(error, ENOENT, "%s itself holds no records", folder);

    AuditIndex *index;
    if (record_folder_read_index(&scratch, folder, &index, error) < 0)
        return -1;
    index = index ?: message_new(&scratch, &audit_index__descriptor);
    index->build = index->build ?: COVERAGE__BUILD__SUCCEEDED;
    if (logged_import(&scratch, index, log, folder, error) < 0)
        return -1;
    return seal_folder(&scratch, &(AuditedBuild){.folder = folder}, NULL, index, error);
}
