#include "audit/job/admission.h"
#include "audit/job/exec_warnings.h"
#include "audit/job/in_place.h"
#include "tools/cli/console.h"
#include "tools/cli/policy_flags.h"
#include "tools/cli/print/denial_log.h"
#include "tools/cli/running.h"

typedef struct {
    RunningOptions running;
    bool log_denials;
} ExecOptions;

static const Flag exec_flags[] = {
    {"-C", FLAG_STRING, offsetof(ExecOptions, running.job.policy.directory), "DIR",
     "Run the command here"},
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

    PipelineOptions *pipeline = &options->running.job.pipeline;
    pipeline->place = PLACE_IN_PLACE;
    pipeline->streams = STREAMS_SHARED;
    pipeline->directory = options->running.job.policy.directory;
    Job job = running_job(arena, &options->running);
    job.action = in_place_action(arena, &invocation->trailing, &pipeline->directory, error);
    if (!job.action || admission_decide(arena, &console_frontend, &options->running.job.policy,
                                        job.action, pipeline->directory, &job.policy, error) < 0)
        return -1;

    ExecWarnings warnings = exec_warn_before(&job);
    if (job_start(&job, error) < 0)
        return -1;
    job_finish(&job, true);
    exec_warn_after(&job, &warnings);
    const Diagnosis *unlogged = denial_log_rest(arena, job.diagnosis);
    running_tell(&job, &options->running, options->log_denials ? unlogged : job.diagnosis);
    if (options->log_denials) {
        Text log = text_new(arena);
        denial_log_write(&log, job.record, job.diagnosis);
        console_tell(&log);
    }
    return running_save(&job, &options->running, error);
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
               {running_flags, offsetof(ExecOptions, running)},
               {policy_flags, offsetof(ExecOptions, running.job.policy)}},
    .options_size = sizeof(ExecOptions),
    .failure_status = JOB_SPINNEY_FAILED,
    .main = execute,
};
