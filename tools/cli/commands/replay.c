#include <fcntl.h>
#include <stdlib.h>

#include "base/folder.h"
#include "base/path.h"
#include "tools/cli/console.h"
#include "tools/cli/investigate/comparison.h"
#include "tools/cli/investigate/rerun.h"
#include "tools/cli/policy_flags.h"

typedef struct {
    SubjectOptions subject;
    JobOptions job;
    const char *out;
} ReplayOptions;

static const Flag replay_flags[] = {
    {"--out", FLAG_STRING, offsetof(ReplayOptions, out), "DIR",
     "Keep the outputs in this folder, which is new or empty"},
    {"--discover", FLAG_SWITCH, offsetof(ReplayOptions, job.discover), NULL,
     "Also show what it did not declare, and report all that it uses"},
    {0},
};

static const char *make_output_folder(Arena *arena, const char *wanted, Error *error)
{
    if (!wanted) {
        const char *tmp = getenv("TMPDIR");
        char *path =
            arena_printf(arena, "%s/spinney-replay-XXXXXX", tmp && *tmp == '/' ? tmp : "/var/tmp");
        if (!mkdtemp(path))
            error_describe_errno(error, "make a folder for the outputs (or give --out): %s", path);
        return access(path, F_OK) == 0 ? path_resolve(arena, path) : NULL;
    }
    const char *path = path_absolute(arena, wanted, error);
    Strings names = {0};
    if (!path || folder_make(arena, path, 0777, error) < 0)
        return NULL;
    path = path_resolve(arena, path);
    if (folder_list(arena, AT_FDCWD, path, &names, error) < 0)
        return NULL;
    if (names.count)
        error_describe(error, ENOTEMPTY, "--out: %s is not empty", wanted);
    return names.count ? NULL : path;
}

static int run_and_compare(const Subject *subject, Job *job, Error *error)
{
    const PipelineOptions *options = &job->options->pipeline;
    int status = job_run(job, error);
    if (status < 0)
        return -1;
    int then = subject->record->outcome->command_exit_code;
    int now = job->record->outcome->command_exit_code;
    if (now != then)
        console_say(job->arena, "the command exited with %d; in that run it was %d", now, then);
    if (options->place == PLACE_FOREST && !job->options->discover &&
        comparison_tell(job->arena, subject, options->output_root, error) < 0)
        return -1;
    return status;
}

static int replay(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    ReplayOptions *options = invocation->options;
    /* Here --records says where to look. Storing there would replace the evidence. */
    options->subject.records = options->job.records;
    options->job.records = NULL;
    Subject subject;
    if (invocation->trailing.count)
        return command_misused(invocation, error, "replay takes no command");
    if (subject_find(invocation, &options->subject, &subject, error) < 0)
        return -1;
    if (subject.record->action->n_args == 0)
        return error_set(error, EINVAL,
                         "Bazel keeps no command in %s; give the build's --execution-log too",
                         subject.origin);

    Job job = {.arena = arena, .options = &options->job};
    if (rerun_prepare(&subject, &options->job, &job, error) < 0)
        return -1;
    const char *folder = make_output_folder(arena, options->out, error);
    if (!folder)
        return -1;
    options->job.pipeline.output_root = folder;
    int status = run_and_compare(&subject, &job, error);
    Error leftover;
    if (!options->out && folder_remove_path(arena, folder, &leftover) < 0)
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
    .groups = {{subject_flags, offsetof(ReplayOptions, subject)},
               {replay_flags, 0},
               {job_flags, offsetof(ReplayOptions, job)},
               {policy_flags, offsetof(ReplayOptions, job.policy)}},
    .options_size = sizeof(ReplayOptions),
    .failure_status = STATUS_SPINNEY_FAILED,
    .main = replay,
};
