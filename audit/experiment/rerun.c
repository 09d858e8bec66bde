#include "audit/experiment/rerun.h"

#include <fcntl.h>
#include <stdlib.h>

#include "audit/job/admission.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "diagnosis/access.h"
#include "diagnosis/layout.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "spawn/policy/drop_in.h"

bool rerun_is_confined(const Record *record)
{
    return record->presentation->method != PRESENTATION__METHOD__IN_PLACE &&
           record->presentation->method != PRESENTATION__METHOD__UNSANDBOXED &&
           record->confinement->host != CONFINEMENT__HOST__WRITABLE;
}

void *rerun_copy(Arena *arena, const ProtobufCMessage *message)
{
    Text bytes = text_new(arena);
    message_encode(message, &bytes);
    /* What was just encoded cannot fail to decode. */
    return message_decode(arena, message->descriptor, bytes.bytes, bytes.length, &(Error){0});
}

Confinement *rerun_confinement(Arena *arena, const Record *record)
{
    if (record->presentation->method != PRESENTATION__METHOD__ADOPTED)
        return rerun_copy(arena, &record->confinement->base);
    Settings anew =
        drop_in_settings_anew(arena, record->confinement, record->presentation->sandbox);
    return settings_confine(&anew);
}

Action *rerun_action(Arena *arena, const Record *record)
{
    Action *action = rerun_copy(arena, &record->action->base);
    const Presentation *presentation = record->presentation;
    if (presentation->method != PRESENTATION__METHOD__ADOPTED)
        return action;
    /* A log does not say which outputs are folders, but Bazel had made those in its forest. */
    Table folders = {0};
    for (size_t i = 0; i < presentation->n_members; i++)
        table_add(arena, &folders, presentation->members[i]->path);
    for (size_t i = 0; i < action->n_outputs; i++)
        action->outputs[i]->directory |= table_find(&folders, action->outputs[i]->path) != NULL;
    return action;
}

static int choose_settings(const Record *record, const JobOptions *options, Job *job, Error *error)
{
    Arena *arena = job->arena;
    bool known = record->confinement->n_settings > 0;
    if (!known || policy_flags_ask_for_settings(&options->policy)) {
        if (known)
            frontend_notice(job->frontend, arena,
                            "using today's settings and your flags, not the recorded settings");
        return 0;
    }

    Record former = *record;
    former.confinement = rerun_confinement(arena, record);
    Strings differences;
    if (policy_revisit(arena, &former, options->policy.policy_file, &job->policy, &differences,
                       error) < 0)
        return -1;
    if (differences.count)
        frontend_notice(job->frontend, arena,
                        "using the recorded settings; today's would differ (recorded -> today):");
    frontend_notice_some(job->frontend, arena, "  ", &differences);
    return admission_obey(arena, job->frontend, job->action, &job->policy, error);
}

static void add_output(Arena *arena, Action *action, const char *path, bool directory)
{
    Output *output = message_new(arena, &output__descriptor);
    output->path = path;
    output->directory = directory;
    output->optional = true;
    ARENA_PUSH(arena, action->outputs, action->n_outputs, output);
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
    for (size_t i = 0; i < presentation->n_members; i++)
        add_output(arena, action, presentation->members[i]->path, true);
    for (size_t i = 0; i < record->trace->n_accesses; i++) {
        const Access *access = record->trace->accesses[i];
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

int rerun_prepare(const Subject *subject, JobOptions *options, Job *job, Error *error)
{
    Arena *arena = job->arena;
    const Record *record = subject->record;
    const Presentation *presentation = record->presentation;
    if (record->action->fetch)
        return error_set(error, ENOTSUP,
                         "%s is of a fetch, whose environment is not recorded; `bazel fetch "
                         "--force` runs it again",
                         subject->origin);
    job->action = record->action;
    if (action_settle(arena, job->action, "", error) < 0)
        return error_wrap(error, "%s cannot run here", subject->origin);
    if (presentation->method == PRESENTATION__METHOD__IN_PLACE) {
        options->pipeline.place = PLACE_IN_PLACE;
        options->pipeline.directory = presentation->exec_root;
    }
    if (presentation->method == PRESENTATION__METHOD__ADOPTED && job->action->n_outputs == 0)
        guess_outputs(arena, record);

    Strings changed = subject_changed_inputs(arena, subject);
    frontend_notice_some(job->frontend, arena, "since that run, the input ", &changed);
    return choose_settings(record, options, job, error);
}

const char *rerun_make_temporary_folder(Arena *arena, const char *parent, Error *error)
{
    char *path = arena_printf(arena, "%s/spinney-replay-XXXXXX", parent ?: "/var/tmp");
    if (mkdtemp(path))
        return path_resolve(arena, path);
    error_describe_errno(error, "make a folder for the outputs (or give --out): %s", path);
    return NULL;
}

const char *rerun_make_output_folder(Arena *arena, const char *wanted, Error *error)
{
    const char *path = path_absolute(arena, wanted, error);
    Strings names = {0};
    if (!path || folder_make(arena, path, 0777, error) < 0)
        return NULL;
    path = path_resolve(arena, path);
    if (folder_list(arena, AT_FDCWD, path, &names, error) < 0)
        return NULL;
    if (!names.count)
        return path;
    error_describe(error, ENOTEMPTY, "--out: %s is not empty", wanted);
    return NULL;
}
