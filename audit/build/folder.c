#include "audit/build/folder.h"

#include "audit/build/gather.h"
#include "audit/build/log_import.h"
#include "base/folder.h"
#include "diagnosis/survey/locate.h"
#include "proto/codec/message.h"
#include "proto/store/record_parts.h"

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

static void ask_bazel(Arena *arena, const AuditedBuild *build, const Report *report,
                      AuditIndex *index)
{
    BazelQuestions questions = {0};
    for (size_t i = 0; i < report->n_findings; i++)
        bazel_facts_note(arena, &questions, report->findings[i]);
    Error error;
    index->facts = bazel_facts_ask(arena, &build->bazel, &questions, &error);
    if (!index->facts)
        frontend_notice(build->frontend, arena,
                        "warning: the fixes are guesses, since Bazel could not be asked: %s",
                        error.message);
}

/* Records that an incremental audit kept may have findings of targets that are no more. */
static void note_deleted(Arena *arena, const AuditedBuild *build, const Report *report,
                         Table *existing, AuditIndex *index)
{
    for (size_t i = 0; i < index->facts->n_targets; i++)
        table_add(arena, existing, index->facts->targets[i]->label);
    for (size_t i = 0; i < report->n_findings; i++) {
        const char *label = report->findings[i]->label;
        if (report->findings[i]->level == FINDING__LEVEL__NOTE || !string_after(label, "//") ||
            !table_add(arena, existing, label))
            continue;
        frontend_notice(build->frontend, arena,
                        "leaving out the records of %s, which Bazel no longer knows", label);
        ARENA_PUSH(arena, index->deleted_targets, index->n_deleted_targets, label);
    }
}

/* Stores what only this machine knows about the folder's records: their host and Bazel's facts. */
static int seal_folder(Arena *arena, const AuditedBuild *build, const Rules *rules,
                       AuditIndex *index, Table *built, Error *error)
{
    RecordSource source;
    if (record_folder_write_index(arena, build->folder, index, error) < 0 ||
        record_folder_list(arena, build->folder, &source, error) < 0)
        return -1;
    source.folder = NULL; /* its index has nothing to add yet */
    ReportBuilder builder = gather(arena, &(RecordSources){&source, 1},
                                   &(GatherOptions){.rules = rules, .frontend = build->frontend});

    const Report *report = builder.report;
    index->inventory = report->n_inventories ? report->inventories[0] : NULL;
    index->checkout = locate_checkout(arena, builder.workspace ?: "");
    index->host_roots = report->host_roots;
    index->n_host_roots = report->n_host_roots;
    if (build->bazel.command.count && index->build != COVERAGE__BUILD__INTERRUPTED)
        ask_bazel(arena, build, report, index);
    if (build->incremental && index->facts && index->build != COVERAGE__BUILD__FAILED)
        note_deleted(arena, build, report, built, index);
    if (build->incremental && !report->coverage->n_damaged &&
        record_parts_sweep(arena, build->folder, &builder.shared_parts, error) < 0)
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
    Table built = {0};
    if (log_import(arena, index, build->execution_log, build->folder, &built, error) < 0 &&
        index->build < COVERAGE__BUILD__INTERRUPTED)
        index->log_failure = arena_string(arena, error->message);
    if (build->incremental)
        log_drop_outdated(arena, index, build->folder);
    return seal_folder(arena, build, rules, index, &built, error);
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
    Table built = {0};
    if (log_import(&scratch, index, log, folder, &built, error) < 0)
        return -1;
    return seal_folder(&scratch, &(AuditedBuild){.folder = folder}, NULL, index, &built, error);
}
