#include "audit/experiment/replay.h"
#include "base/folder.h"
#include "tools/cli/console.h"
#include "tools/cli/running.h"
#include "tools/cli/subject_flags.h"

static const char *out;

static const Flag replay_flags[] = {
    {"--out", "DIR", "Keep the outputs in this folder, which is new or empty", .string = &out},
    {0},
};

static int replay(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    if (trailing.count)
        return error_misused(error, "replay takes no command");
    const Subject *subject = subject_from_flags(arena, operands, running.job.records, error);
    if (!subject)
        return -1;
    if (subject->record->action->n_args == 0)
        return error_set(error, EINVAL,
                         "Bazel keeps no command in %s; give the build's --execution-log too",
                         subject->origin);

    Job job = running_job(arena);
    if (replay_prepare(subject, &job, error) < 0)
        return -1;
    const char *folder = running.job.pipeline.output_root = replay_make_folder(arena, out, error);
    if (!folder)
        return -1;
    running.try_variables = true;
    int status = running_run(&job, error);
    if (status >= 0 && replay_compare(subject, &job, error) < 0)
        status = -1;
    Error leftover;
    if (!out && folder_remove_path(arena, folder, &leftover) < 0)
        console_say(arena, "warning: %s", leftover.message);
    return status;
}

const Command replay_command = {
    .name = "replay",
    .synopsis = SUBJECT_SYNOPSIS,
    .summary = "Run one action again, traced, and compare its outputs",
    .description = SUBJECT_HELP
    "\nA folder kept by plain Bazel needs the log too, for the command.\n\n"
    "The action runs in a new sandbox, with the recorded settings unless flags ask\n"
    "for others. Bazel's outputs are left alone. Spinney says which inputs have\n"
    "changed since, and whether the outputs match. The exit status is as for `run`.",
    .example = "bazel build //py:gen --execution_log_compact_file=/tmp/exec.log\n"
               "spinney replay /tmp/exec.log //py:gen --discover",
    .flags = {subject_flags, replay_flags, experiment_flags, running_flags, policy_flags},
    .failure_status = JOB_SPINNEY_FAILED,
    .main = replay,
};
