#include "audit/experiment/replay.h"

#include <fcntl.h>
#include <stdlib.h>

#include "audit/experiment/rerun.h"
#include "audit/job/admission.h"
#include "base/caller.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/mnemonic.h"
#include "diagnosis/report/wording.h"
#include "proto/access.h"
#include "proto/action.h"
#include "proto/codec/message.h"

static int choose_settings(const Record *record, Job *job, Error *error)
{
    const PolicyFlags *flags = &job->options->policy;
    Arena *arena = job->arena;
    bool known = record->confinement->n_settings > 0;
    if (!known || policy_flags_ask_for_settings(flags)) {
        if (known)
            job_notice(job, "using today's settings and your flags, not the recorded settings");
        return 0;
    }

    Record former = *record;
    former.confinement = rerun_confinement(arena, record);
    Strings differences;
    if (policy_revisit(arena, &former, flags->policy_file, &job->policy, &differences, error) < 0)
        return -1;
    if (differences.count)
        job_notice(job, "using the recorded settings; today's would differ (recorded -> today):");
    frontend_notice_some(job->frontend, arena, "  ", &differences);
    return admission_obey(job, error);
}

static void add_output(Arena *arena, Action *action, const char *path, bool directory)
{
    Output *output = message_new(arena, &output__descriptor);
    output->path = path;
    output->directory = directory;
    output->optional = true;
    FIELD_ADD(arena, action, outputs, output);
}

/*
 * Bazel does not tell linux-sandbox the outputs. They lie in the folders that were empty at the
 * start, or else beside inputs, where the trace shows them.
 */
static void guess_outputs(Arena *arena, const Record *record)
{
    Action *action = record->action;
    const Presentation *presentation = record->presentation;
    Layout layout = layout_of(arena, record);
    FOR_EACH_OF (const Input *member, presentation, members)
        add_output(arena, action, member->path, true);
    FOR_EACH_OF (const Access *access, record->trace, accesses) {
        const char *path = layout_exec_path(&layout, access_path(access));
        bool made = !access->error && (access->operation == ACCESS__OPERATION__WRITE ||
                                       access->operation == ACCESS__OPERATION__CREATE);
        size_t neighbours = 0;
        if (made && path && exec_path_within_configuration(path) &&
            !layout_is_output(&layout, path) && !layout_input_over(&layout, path))
            layout_inputs_beneath(&layout, path_parent(arena, path), &neighbours);
        if (neighbours)
            add_output(arena, action, path, false);
    }
}

int replay_prepare(const Subject *subject, Job *job, Error *error)
{
    Arena *arena = job->arena;
    const Record *record = subject->record;
    const Presentation *presentation = record->presentation;
    if (record->action->fetch)
        return error_set(error, ENOTSUP,
                         "%s is of a fetch, whose environment is not recorded; `bazel fetch "
                         "--force` runs it again",
                         subject->origin);
    job->options->records = NULL; /* storing there would replace the evidence */
    job->action = record->action;
    if (action_settle(arena, job->action, "", error) < 0)
        return error_wrap(error, "%s cannot run here", subject->origin);
    if (!presentation_traits(presentation)->declares_inputs) {
        job->options->pipeline.place = PLACE_IN_PLACE;
        job->options->pipeline.directory = presentation->exec_root;
    }
    if (!record_knows_outputs(record))
        guess_outputs(arena, record);

    Strings changed = subject_changed_inputs(arena, subject);
    frontend_notice_some(job->frontend, arena, "since that run, the input ", &changed);
    return choose_settings(record, job, error);
}

const char *replay_make_folder(Arena *arena, const char *wanted, Error *error)
{
    if (!wanted) {
        char *made =
            arena_printf(arena, "%s/spinney-replay-XXXXXX", caller.temporary_folder ?: "/var/tmp");
        if (mkdtemp(made))
            return path_resolve(arena, made);
        return error_errno_null(error, "make a folder for the outputs (or give --out): %s", made);
    }
    const char *path = path_absolute(arena, wanted, error);
    Strings names = {0};
    if (!path || folder_make(arena, path, 0777, error) < 0)
        return NULL;
    path = path_resolve(arena, path);
    if (folder_list(arena, AT_FDCWD, path, &names, error) < 0)
        return NULL;
    return names.count ? error_set_null(error, ENOTEMPTY, "--out: %s is not empty", wanted) : path;
}

static int take_expected(Arena *arena, const Subject *subject, const Snapshot *made, Snapshot *out,
                         Error *error)
{
    const Action *action = subject->record->action;
    if (subject->spawn) {
        *out = snapshot_of_log(arena, subject->spawn);
        return 0;
    }
    /* A guessed output folder holds other actions' files too, so look up only the replay's. */
    if (presentation_traits(subject->record->presentation)->adopted)
        return snapshot_take_like(arena, made, action->exec_root, out, error);
    return snapshot_take(arena, action, action->exec_root, out, error);
}

static int compare_outputs(const Subject *subject, const Job *job, Error *error)
{
    Arena *arena = job->arena;
    Snapshot made, expected;
    if (snapshot_take(arena, job->action, job->options->pipeline.output_root, &made, error) < 0 ||
        take_expected(arena, subject, &made, &expected, error) < 0)
        return -1;
    Strings differences = {0};
    FOR_EACH (const char *path, snapshots_differences(arena, &expected, &made)) {
        const char *how = table_find(&expected.files, path) ? "differs" : "is new";
        strings_addf(arena, &differences, "%s %s", path,
                     table_find(&made.files, path) ? how : "was not made");
    }
    const char *model = subject->spawn ? "the log" : "those in the execroot";
    if (differences.count)
        job_notice(job, "the outputs differ from %s:", model);
    else if (expected.files.count == 0)
        job_notice(job, "there are no outputs to compare");
    else if (expected.only_sizes)
        job_notice(job, "the outputs have the log's sizes; only SHA-256 digests can be compared");
    else
        job_notice(job, "the outputs match %s (%s)", model,
                   counted(arena, expected.files.count, "file"));
    frontend_notice_some(job->frontend, arena, "  ", &differences);
    return 0;
}

int replay_compare(const Subject *subject, const Job *job, Error *error)
{
    int then = subject->record->outcome->command_exit_code;
    int now = job->record->outcome->command_exit_code;
    bool is_test = mnemonic_is_test(job->action->mnemonic); /* whose logs hold times */
    if (now != then)
        job_notice(job, "the command exited with %d; in that run it was %d", now, then);
    else if (is_test)
        job_notice(job, "the test's result is the same; its logs are not compared");
    const PipelineOptions *options = &job->options->pipeline;
    /* Only discovery is isolated here, and it discards the outputs. */
    bool has_outputs = options->place == PLACE_FOREST && !options->isolated;
    return has_outputs && !is_test ? compare_outputs(subject, job, error) : 0;
}
