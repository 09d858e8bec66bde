#include "audit/build/folder.h"

#include <fcntl.h>

#include "audit/build/gather.h"
#include "audit/build/log_import.h"
#include "audit/experiment/batch.h"
#include "base/folder.h"
#include "bazel/names/label.h"
#include "diagnosis/fixes/fixes.h"
#include "diagnosis/survey/locate.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"
#include "proto/store/record_parts.h"

enum {
    KILLED_BY_A_SIGNAL = 128
};

/* The index that a build adds to: an earlier one's actions, and nothing else of it. */
static AuditIndex *continue_index(Arena *arena, const char *folder, Error *error)
{
    AuditIndex *index = message_new(arena, &audit_index__descriptor);
    AuditIndex *earlier;
    if (record_folder_read_index(arena, folder, &earlier, error) < 0)
        return NULL;
    if (earlier) {
        index->actions = earlier->actions;
        index->n_actions = earlier->n_actions;
    }
    return index;
}

int audited_folder_open(const Audit *audit, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(audit->arena);
    if (folder_make(&scratch, audit->folder, 0777, error) < 0 ||
        (!audit->options.incremental && record_folder_clear(&scratch, audit->folder, error) < 0))
        return -1;
    AuditIndex *index = continue_index(&scratch, audit->folder, error);
    if (!index)
        return -1;
    index->build = COVERAGE__BUILD__INTERRUPTED;
    return record_folder_write_index(&scratch, audit->folder, index, error);
}

static Coverage__Build build_result(const Audit *audit, int exit_code)
{
    /* After a signal Bazel may have finished all the same, but the experiments have not. */
    if (audit->interrupted || exit_code == BAZEL_INTERRUPTED || exit_code > KILLED_BY_A_SIGNAL)
        return COVERAGE__BUILD__INTERRUPTED;
    if (exit_code == BAZEL_TESTS_FAILED)
        return COVERAGE__BUILD__TESTS_FAILED;
    return exit_code ? COVERAGE__BUILD__FAILED : COVERAGE__BUILD__SUCCEEDED;
}

typedef struct {
    Arena *arena;
    const Rules *rules;
    BazelQuestions questions;
} QuestionList;

static void note_questions(void *context, const Record *record, const Diagnosis *diagnosis)
{
    QuestionList *list = context;
    (void)record;
    questions_note(list->arena, &list->questions, list->rules, diagnosis);
}

static void ask_bazel(Arena *arena, const Audit *audit, const Report *report,
                      BazelQuestions *questions, AuditIndex *index)
{
    FOR_EACH_OF (const UnusedInputs *target, report, unused_inputs)
        questions_note_target(arena, questions, target->label);
    Error error;
    index->facts = bazel_facts_ask(arena, &audit->bazel, questions, &error);
    if (!index->facts)
        frontend_notice(audit->options.frontend, arena,
                        "warning: the fixes are guesses, since Bazel could not be asked: %s",
                        error.message);
}

/*
 * Records that an incremental audit kept may be of targets that are no more. Only Bazel's word that
 * a target is absent counts: one that is merely missing from its answer may have failed to load.
 */
static void note_deleted(Arena *arena, const Audit *audit, const Table *built, AuditIndex *index)
{
    FOR_EACH_OF (const char *label, index->facts, absent_targets) {
        if (table_find(built, label) || !label_is_in_main_repository(label))
            continue;
        frontend_notice(audit->options.frontend, arena,
                        "leaving out the records of %s, which Bazel no longer knows", label);
        FIELD_ADD(arena, index, deleted_targets, label);
    }
}

/* Stores what only this machine knows about the folder's records: their host and Bazel's facts. */
static int complete_index(Arena *arena, const Audit *audit, AuditIndex *index, const Table *built,
                          Error *error)
{
    RecordSource source;
    if (record_folder_write_index(arena, audit->folder, index, error) < 0 ||
        record_folder_list(arena, audit->folder, &source, error) < 0)
        return -1;
    source.folder = NULL; /* its index has nothing to add yet */
    QuestionList list = {.arena = arena, .rules = audit->rules};
    GatherOptions options = {
        .rules = audit->rules,
        .frontend = audit->options.frontend,
        .visit = note_questions,
        .context = &list,
    };
    ReportBuilder builder = gather(arena, &(RecordSources){&source, 1}, &options);

    const Report *report = builder.report;
    index->inventory = report->n_inventories ? report->inventories[0] : NULL;
    if (index->inventory && *index->inventory->platform) /* a remote host's is in its Records */
        index->inventory = inventory_take(arena, &(HostFiles){0});
    if (audit->output_base)
        observed_files_store(arena, audit, index);
    index->checkout = locate_checkout(arena, builder.workspace ?: "");
    FIELD_SET(index, host_roots, STRINGS_OF(report, host_roots));
    if (audit->bazel.command.count && index->build != COVERAGE__BUILD__INTERRUPTED)
        ask_bazel(arena, audit, report, &list.questions, index);
    if (audit->options.incremental && index->facts)
        note_deleted(arena, audit, built, index);
    if (audit->options.incremental && !report->coverage->n_damaged &&
        record_parts_sweep(arena, audit->folder, &builder.shared_parts, error) < 0)
        return -1;
    return record_folder_write_index(arena, audit->folder, index, error);
}

static int run_experiments(Arena *arena, Audit *audit, bool verify, AuditIndex *index, Error *error)
{
    bool failed = index->build != COVERAGE__BUILD__SUCCEEDED;
    BatchOptions options = {
        .frontend = audit->options.frontend,
        .jobs = audit->jobs,
        .choice = {.discover_all = audit->options.discover,
                   .discover_failed = failed,
                   .try_variables = failed,
                   .prove = true,
                   .verify = verify},
        .rerun = {.rules = audit->rules, .tracer = audit->options.tracer},
    };
    int result = batch_run(arena, audit->folder, &options, error);
    if (result == BATCH_INTERRUPTED) {
        audit->interrupted = true;
        index->build = COVERAGE__BUILD__INTERRUPTED;
    }
    return result;
}

int audited_folder_close(Arena *arena, Audit *audit, int exit_code, bool verify, Error *error)
{
    AuditIndex *index = continue_index(arena, audit->folder, error);
    if (!index)
        return -1;
    index->build = build_result(audit, exit_code);
    index->drop_in = audit->drop_in;
    index->origin = audit->origin;
    /* A build that stopped early is reported as such, and may well have no log. */
    bool stopped_early =
        index->build == COVERAGE__BUILD__INTERRUPTED || index->build == COVERAGE__BUILD__FAILED;
    Table built = {0};
    if (log_import(arena, index, audit, &built, error) < 0 && !stopped_early)
        index->log_failure = arena_string(arena, error->message);
    /* The drop-in has no index of results to remove the Records of what has since run elsewhere. */
    if (audit->options.incremental && audit->drop_in)
        FOR_EACH_OF (const LoggedAction *action, index, actions)
            if (!string_equal(action->runner, STRATEGY_RUNNER)) /* most never had a Record */
                unlink(record_path(arena, audit->folder, action->label, action->key));
    if (index->build != COVERAGE__BUILD__INTERRUPTED &&
        run_experiments(arena, audit, verify, index, error) < 0)
        return -1;
    return complete_index(arena, audit, index, &built, error);
}

int audited_folder_adopt(Arena *arena, const char *folder, const char *log, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    RecordSource source;
    if (record_folder_list(&scratch, folder, &source, error) < 0)
        return -1;
    /* A build that took everything from a cache leaves none, and is then simply not covered. */
    FOR_EACH (const char *name, folder_names(&scratch, AT_FDCWD, folder))
        if (!source.count && !strings_contain(STRINGS("shared", RECORD_FOLDER_INDEX), name))
            return error_set(error, ENOENT, "%s itself holds no records", folder);

    AuditIndex *index;
    if (record_folder_read_index(&scratch, folder, &index, error) < 0)
        return -1;
    index = index ?: message_new(&scratch, &audit_index__descriptor);
    index->build = index->build ?: COVERAGE__BUILD__SUCCEEDED;
    Table built = {0};
    Audit foreign = {.folder = folder, .execution_log = log};
    if (log_import(&scratch, index, &foreign, &built, error) < 0)
        return -1;
    return complete_index(&scratch, &foreign, index, &built, error);
}
