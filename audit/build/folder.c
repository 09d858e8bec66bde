#include "audit/build/folder.h"

#include <fcntl.h>

#include "audit/build/gather.h"
#include "audit/build/log_import.h"
#include "audit/build/observed_files.h"
#include "audit/experiment/batch.h"
#include "base/folder.h"
#include "bazel/client/exit_code.h"
#include "bazel/names/label.h"
#include "diagnosis/fixes/questions.h"
#include "diagnosis/survey/locate.h"
#include "proto/codec/message.h"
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

static Coverage__Build build_result(const AuditedBuild *build)
{
    int exit_code = build->exit_code;
    /* Bazel may have finished all the same, but the experiments that were asked for have not. */
    if (build->interrupted)
        return COVERAGE__BUILD__INTERRUPTED;
    if (exit_code == 0)
        return COVERAGE__BUILD__SUCCEEDED;
    if (exit_code == BAZEL_TESTS_FAILED)
        return COVERAGE__BUILD__TESTS_FAILED;
    if (exit_code == BAZEL_INTERRUPTED || exit_code > KILLED_BY_A_SIGNAL)
        return COVERAGE__BUILD__INTERRUPTED;
    return COVERAGE__BUILD__FAILED;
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

static void ask_bazel(Arena *arena, const AuditedBuild *build, const Report *report,
                      BazelQuestions *questions, AuditIndex *index)
{
    FOR_EACH_OF (const UnusedInputs *input, report, unused_inputs)
        questions_note_target(arena, questions, input->label);
    Error error;
    index->facts = bazel_facts_ask(arena, &build->bazel, questions, &error);
    if (!index->facts)
        frontend_notice(build->frontend, arena,
                        "warning: the fixes are guesses, since Bazel could not be asked: %s",
                        error.message);
}

/*
 * Records that an incremental audit kept may be of targets that are no more. Only Bazel's word that
 * a target is absent counts: one that is merely missing from its answer may have failed to load.
 */
static void note_deleted(Arena *arena, const AuditedBuild *build, const Table *built,
                         AuditIndex *index)
{
    FOR_EACH_OF (const char *label, index->facts, absent_targets) {
        if (table_find(built, label) || !label_is_in_main_repository(label))
            continue;
        frontend_notice(build->frontend, arena,
                        "leaving out the records of %s, which Bazel no longer knows", label);
        FIELD_ADD(arena, index, deleted_targets, label);
    }
}

/* Stores what only this machine knows about the folder's records: their host and Bazel's facts. */
static int complete_index(Arena *arena, const AuditedBuild *build, AuditIndex *index,
                          const Table *built, Error *error)
{
    RecordSource source;
    if (record_folder_write_index(arena, build->folder, index, error) < 0 ||
        record_folder_list(arena, build->folder, &source, error) < 0)
        return -1;
    source.folder = NULL; /* its index has nothing to add yet */
    QuestionList list = {.arena = arena, .rules = build->rules};
    GatherOptions options = {
        .rules = build->rules,
        .frontend = build->frontend,
        .visit = note_questions,
        .context = &list,
    };
    ReportBuilder builder = gather(arena, &(RecordSources){&source, 1}, &options);

    const Report *report = builder.report;
    index->inventory = report->n_inventories ? report->inventories[0] : NULL;
    if (index->inventory && *index->inventory->platform) /* a remote host's is in its Records */
        index->inventory = inventory_take(arena, &(HostFiles){0});
    if (build->output_base)
        observed_files_store(arena, build->output_base, build->incremental, index);
    index->checkout = locate_checkout(arena, builder.workspace ?: "");
    index->host_roots = report->host_roots;
    index->n_host_roots = report->n_host_roots;
    if (build->bazel.command.count && index->build != COVERAGE__BUILD__INTERRUPTED)
        ask_bazel(arena, build, report, &list.questions, index);
    if (build->incremental && index->facts)
        note_deleted(arena, build, built, index);
    if (build->incremental && !report->coverage->n_damaged &&
        record_parts_sweep(arena, build->folder, &builder.shared_parts, error) < 0)
        return -1;
    return record_folder_write_index(arena, build->folder, index, error);
}

static int run_experiments(Arena *arena, AuditedBuild *build, AuditIndex *index, Error *error)
{
    if (index->build == COVERAGE__BUILD__INTERRUPTED)
        return 0;
    BatchOptions options = {build->frontend,
                            build->jobs,
                            build->experiments,
                            {.rules = build->rules, .tracer = build->tracer}};
    options.choice.discover_failed = options.choice.try_variables =
        index->build != COVERAGE__BUILD__SUCCEEDED;
    int result = batch_run(arena, build->folder, &options, error);
    if (result == BATCH_INTERRUPTED) {
        build->interrupted = true;
        index->build = COVERAGE__BUILD__INTERRUPTED;
    }
    return result < 0 ? -1 : 0;
}

int audited_folder_close(Arena *arena, AuditedBuild *build, Error *error)
{
    AuditIndex *index = continue_index(arena, build->folder, error);
    if (!index)
        return -1;
    index->build = build_result(build);
    index->drop_in = build->drop_in;
    index->origin = build->origin;
    /* A build that stopped early is reported as such, and may well have no log. */
    bool stopped_early =
        index->build == COVERAGE__BUILD__INTERRUPTED || index->build == COVERAGE__BUILD__FAILED;
    Table built = {0};
    if (log_import(arena, index, build, &built, error) < 0 && !stopped_early)
        index->log_failure = arena_string(arena, error->message);
    if (build->incremental && build->drop_in)
        log_drop_outdated(arena, index, build->folder);
    if (run_experiments(arena, build, index, error) < 0)
        return -1;
    return complete_index(arena, build, index, &built, error);
}

int audited_folder_adopt(Arena *arena, const char *folder, const char *log, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    RecordSource source;
    if (record_folder_list(&scratch, folder, &source, error) < 0)
        return -1;
    /* A build that took everything from a cache leaves none, and is then simply not covered. */
    Strings names = folder_names(&scratch, AT_FDCWD, folder);
    if (source.count == 0 &&
        names.count > strings_contain(names.items, names.count, "shared") +
                          (size_t)strings_contain(names.items, names.count, RECORD_FOLDER_INDEX))
        return error_set(error, ENOENT, "%s itself holds no records", folder);

    AuditIndex *index;
    if (record_folder_read_index(&scratch, folder, &index, error) < 0)
        return -1;
    index = index ?: message_new(&scratch, &audit_index__descriptor);
    index->build = index->build ?: COVERAGE__BUILD__SUCCEEDED;
    Table built = {0};
    AuditedBuild foreign = {.folder = folder, .execution_log = log};
    if (log_import(&scratch, index, &foreign, &built, error) < 0)
        return -1;
    return complete_index(&scratch, &foreign, index, &built, error);
}
