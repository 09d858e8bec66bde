#include "tools/cli/console.h"
#include "tools/cli/exec/denial_log.h"
#include "tools/cli/exec/in_place.h"
#include "tools/cli/exec/remarks.h"
#include "tools/cli/policy_flags.h"

typedef struct {
    JobOptions job;
    bool log_denials;
} ExecOptions;

static const Flag exec_flags[] = {
    {"-C", FLAG_STRING, offsetof(ExecOptions, job.policy.directory), "DIR", "Run the command here"},
    {"--log-denials", FLAG_SWITCH, offsetof(ExecOptions, log_denials), NULL,
     "List what was denied, and what would allow it"},
    {0},
};

static int execute(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    ExecOptions *options = invocation->options;
    if (invocation->operands.count > 0 || invocation->trailing.count == 0)
        return command_misused(invocation, error, "exec takes a command, after --");

    PipelineOptions *pipeline = &options->job.pipeline;
    pipeline->place = PLACE_IN_PLACE;
    pipeline->streams = STREAMS_SHARED;
    pipeline->directory = options->job.policy.directory;
    Job job = {.arena = arena, .options = &options->job};
    job.action = in_place_action(arena, &invocation->trailing, &pipeline->directory, error);
    if (!job.action || policy_admit(arena, &options->job.policy, job.action, pipeline->directory,
                                    &job.policy, error) < 0)
        return -1;

    Remarks remarks = remarks_before(&job);
    if (job_start(&job, error) < 0)
        return -1;
    job_finish(&job, true);
    remarks_after(&job, &remarks);
    const Diagnosis *unlogged = denial_log_reconcile(arena, job.record, job.diagnosis);
    job_tell(&job, options->log_denials ? unlogged : job.diagnosis);
    if (options->log_denials) {
        Text log = text_new(arena);
        denial_log_write(&log, job.record);
        console_tell(&log);
    }
    return job_save(&job, error) < 0 ? -1 : job_status(&job);
}

const Command exec_command = {
    .name = "exec",
    .synopsis = "-- COMMAND...",
    .summary = "Run any command in place, under a profile",
    .description = "Runs the command where it is, with your environment and terminal. The default\n"
                   "profile, workspace-write, lets it write only to the working directory and a\n"
                   "private /tmp, and gives it no network. The exit status is as for `run`.",
    .example = "spinney exec --log-denials -- make\n"
               "spinney exec --writable ~/.npm --network shared -- npm install",
    .groups = {{exec_flags, 0},
               {job_flags, offsetof(ExecOptions, job)},
               {policy_flags, offsetof(ExecOptions, job.policy)}},
    .options_size = sizeof(ExecOptions),
    .failure_status = STATUS_SPINNEY_FAILED,
    .main = execute,
};
