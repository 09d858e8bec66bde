#include "audit/experiment/replay.h"
#include "base/caller.h"
#include "base/folder.h"
#include "bazel/names/mnemonic.h"
#include "tools/cli/console.h"
#include "tools/cli/policy_flags.h"
#include "tools/cli/running.h"
#include "tools/cli/subject_flags.h"

typedef struct {
    SubjectOptions subject;
    RunningOptions running;
    const char *out;
} ReplayOptions;

static const Flag replay_flags[] = {
    {"--out", FLAG_STRING, offsetof(ReplayOptions, out), "DIR",
     "Keep the outputs in this folder, which is new or empty"},
    {0},
};

static int tell_comparison(Arena *arena, const Subject *subject, const char *folder, Error *error)
{
    Comparison comparison;
    if (replay_compare(arena, subject, folder, &comparison, error) < 0)
        return -1;
    const char *model = subject->spawn ? "the log" : "those in the execroot";
    size_t count = comparison.file_count;
    if (comparison.differences.count)
        console_say(arena, "the outputs differ from %s:", model);
    else if (count == 0)
        console_say(arena, "there are no outputs to compare");
    else if (comparison.only_sizes)
        console_say(arena,
                    "the outputs have the log's sizes; only SHA-256 digests can be compared");
    else
        console_say(arena, "the outputs match %s (%zu file%s)", model, count,
                    count == 1 ? "" : "s");
    frontend_notice_some(&console_frontend, arena, "  ", &comparison.differences);
    return 0;
}

static int run_and_compare(const Subject *subject, Job *job, const RunningOptions *running,
                           Error *error)
{
    const PipelineOptions *options = &job->options->pipeline;
    int status = running_run(job, running, error);
    if (status < 0)
        return -1;
    int then = subject->record->outcome->command_exit_code;
    int now = job->record->outcome->command_exit_code;
    if (now != then)
        console_say(job->arena, "the command exited with %d; in that run it was %d", now, then);
    if (mnemonic_is_test(job->action->mnemonic)) { /* its logs hold times */
        if (now == then)
            console_say(job->arena, "the test's result is the same; its logs are not compared");
        return status;
    }
    if (options->place == PLACE_FOREST && !running->discover &&
        tell_comparison(job->arena, subject, options->output_root, error) < 0)
        return -1;
    return status;
}

static int replay(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    ReplayOptions *options = invocation->options;
    /* Here --records says where to look. Storing there would replace the evidence. */
    options->subject.records = options->running.job.records;
    options->running.job.records = NULL;
    Subject subject;
    if (invocation->trailing.count)
        return command_misused(invocation, error, "replay takes no command");
    if (subject_from_flags(invocation, &options->subject, &subject, error) < 0)
        return -1;
    if (subject.record->action->n_args == 0)
        return error_set(error, EINVAL,
                         "Bazel keeps no command in %s; give the build's --execution-log too",
                         subject.origin);

    Job job = running_job(arena, &options->running);
    if (replay_prepare(&subject, &options->running.job, &job, error) < 0)
        return -1;
    const char *folder = options->out
                             ? replay_make_output_folder(arena, options->out, error)
                             : replay_make_temporary_folder(arena, caller.temporary_folder, error);
    if (!folder)
        return -1;
    options->running.job.pipeline.output_root = folder;
    options->running.try_variables = true;
    int status = run_and_compare(&subject, &job, &options->running, error);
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
               {experiment_flags, offsetof(ReplayOptions, running)},
               {running_flags, offsetof(ReplayOptions, running)},
               {policy_flags, offsetof(ReplayOptions, running.job.policy)}},
    .options_size = sizeof(ReplayOptions),
    .failure_status = JOB_SPINNEY_FAILED,
    .main = replay,
};
