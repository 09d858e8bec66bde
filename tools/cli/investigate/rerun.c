#include "tools/cli/investigate/rerun.h"

#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/layout.h"
#include "proto/action.h"
#include "proto/message.h"
#include "tools/cli/console.h"
#include "tools/cli/drop_in/confine.h"
#include "tools/cli/policy_flags.h"

enum {
    MOST_SAID = 20
};

void rerun_say_some(Arena *arena, const char *prefix, const Strings *lines)
{
    for (size_t i = 0; i < lines->count && i < MOST_SAID; i++)
        console_say(arena, "%s%s", prefix, lines->items[i]);
    if (lines->count > MOST_SAID)
        console_say(arena, "and %zu more", lines->count - MOST_SAID);
}

static bool asks_for_settings(const PolicyFlags *flags)
{
    for (const Flag *flag = policy_flags; flag->name; flag++) {
        const void *member = (const char *)flags + flag->offset;
        bool given = flag->kind == FLAG_SWITCH ? *(const bool *)member
                     : flag->kind == FLAG_LIST ? ((const Strings *)member)->count > 0
                                               : *(const char *const *)member != NULL;
        if (given && member != &flags->policy_file)
            return true;
    }
    return false;
}

static int choose_settings(const Record *record, const JobOptions *options, Job *job, Error *error)
{
    Arena *arena = job->arena;
    bool known = record->confinement->n_settings > 0;
    if (!known || asks_for_settings(&options->policy)) {
        if (known)
            console_say(arena, "using today's settings and your flags, not the recorded settings");
        return 0;
    }

    Record former = *record;
    if (record->presentation->method == PRESENTATION__METHOD__ADOPTED) {
        Settings anew =
            drop_in_settings_anew(arena, record->confinement, record->presentation->sandbox);
        former.confinement = settings_confine(&anew);
    }
    Strings differences;
    if (policy_revisit(arena, &former, options->policy.policy_file, &job->policy, &differences,
                       error) < 0)
        return -1;
    if (differences.count)
        console_say(arena,
                    "using the recorded settings; today's would differ (recorded -> today):");
    rerun_say_some(arena, "  ", &differences);
    return policy_obey(arena, job->action, &job->policy, error);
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
        if (made && path && string_after(path, "bazel-out/") && !layout_is_output(&layout, path) &&
            !layout_input_over(&layout, path))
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
    rerun_say_some(arena, "since that run, the input ", &changed);
    return choose_settings(record, options, job, error);
}
