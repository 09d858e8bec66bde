#include "audit/job/drop_in.h"

#include <fcntl.h>

#include "audit/job/actions.h"
#include "audit/job/admission.h"
#include "audit/job/job.h"
#include "base/file.h"
#include "base/path.h"
#include "bazel/client/folders.h"
#include "bazel/names/exec_root.h"
#include "bazel/sandbox/tmp_layout.h"
#include "diagnosis/report/print.h"
#include "forest/inputs.h"
#include "spawn/policy/describe.h"
#include "spawn/policy/drop_in.h"

enum {
    LONGEST_COMMAND_LINE = 1 << 20
};

static int open_log(const char *path, int *fd, Error *error)
{
    if (!path)
        return 0;
    *fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    return *fd < 0 ? error_errno(error, "open %s", path) : 0;
}

/* Our own stream, so that our errors go where the command's do. */
static int redirect(const char *path, int stream, Error *error)
{
    SCOPED_FD int fd = -1;
    if (open_log(path, &fd, error) < 0)
        return -1;
    return fd >= 0 && dup2(fd, stream) < 0 ? error_errno(error, "redirect to %s", path) : 0;
}

/* Under --sandbox_base, only the command line of Bazel's server is sure to name the output base. */
static const char *exec_root_of_parent(Arena *arena, const char *forest)
{
    Text line;
    const char *path = arena_printf(arena, "/proc/%d/cmdline", getppid());
    if (file_read(arena, path, LONGEST_COMMAND_LINE, &line, &(Error){0}) < 0)
        return NULL;
    FOR_EACH (const char *word, strings_split_at_nuls(arena, line.bytes, line.length)) {
        const char *base = string_after(word, "--output_base=");
        if (base && *base == '/')
            return path_resolve(arena,
                                arena_printf(arena, "%s/execroot/%s", base, path_name(forest)));
    }
    return NULL;
}

/*
 * The folder that Bazel made for one action, BASE/linux-sandbox/N. There is none for its probe, nor
 * for a persistent worker, whose inputs change with every request.
 */
static const char *action_sandbox(Arena *arena, const SandboxCall *call)
{
    const char *sandbox = call->persistent ? NULL : exec_root_base(arena, call->directory);
    return sandbox && string_equal(path_name(path_parent(arena, sandbox)), "linux-sandbox")
               ? sandbox
               : NULL;
}

static PipelineOptions pipeline_options_of(const SandboxCall *call, bool recorded)
{
    return (PipelineOptions){
        .place = PLACE_ADOPTED,
        .directory = call->directory,
        .root = call->root,
        .tracer = recorded ? NULL : "none",
        .streams = recorded && !isatty(STDIN_FILENO) ? STREAMS_CAPTURED : STREAMS_INTERACTIVE,
        .exact_environment = true,
        .grace_millis = call->grace_seconds ? (int64_t)call->grace_seconds * 1000 : -1,
        .interrupt_as_term = call->interrupt_as_term,
    };
}

static int settle(Arena *arena, SandboxCall *call, Error *error)
{
    call->directory = call->directory ?: path_absolute(arena, ".", error);
    if (!call->directory || tmp_layout_undo(arena, call, error) < 0)
        return -1;
    if (access(call->directory, X_OK) < 0)
        return error_errno(error, "-W %s", call->directory);
    call->directory = path_resolve(arena, call->directory);
    call->root = call->root ? path_resolve(arena, call->root) : NULL;
    if (call->root && !path_beneath(call->directory, call->root))
        return error_set(error, EINVAL, "the working directory %s must lie within -h %s",
                         call->directory, call->root);
    return 0;
}

/* The action's own streams are cached and shown as its output, so findings stay out of them. */
static void keep_evidence(Job *job, const SandboxCall *call, const char *sandbox,
                          const Inputs *folders)
{
    Presentation *presentation = job->record->presentation;
    presentation->sandbox = sandbox;
    presentation->kept = call->debug_log || call->debug_to_errors; /* Bazel's --sandbox_debug */
    FIELD_SET(presentation, members, *folders);
    job_finish(job, true);
    Error error;
    if (job_save(job, &error) < 0)
        job_notice(job, "warning: this action has no Record: %s", error.message);
}

static int write_debug_log(const Job *job, int fd, Error *error)
{
    Text text = text_new(job->arena);
    text_printf(&text, "spinney linux-sandbox: exit status %d, tracer %s, with these settings:\n",
                job->record->outcome->command_exit_code, job->record->trace->tracer);
    policy_describe_settings(&text, job->record->confinement);
    if (job->diagnosis)
        print_diagnosis(&text, job->diagnosis, false);
    return fd_write_all(fd, text.bytes, text.length) < 0 ? error_errno(error, "write the -D file")
                                                         : 0;
}

static int conclude(const Job *job, const SandboxCall *call, int debug_log, Error *error)
{
    const Outcome *outcome = job->record->outcome;
    Text statistics = sandbox_statistics_encode(job->arena, outcome->usage);
    if (call->debug_to_errors)
        debug_log = STDERR_FILENO;
    if (debug_log >= 0 && write_debug_log(job, debug_log, error) < 0)
        return -1;
    if (call->statistics && file_write_atomically(job->arena, call->statistics, statistics.bytes,
                                                  statistics.length, error) < 0)
        return -1;
    if (*outcome->failure)
        return error_set(error, 0, "%s", outcome->failure);
    return outcome->command_exit_code;
}

int drop_in_run(Arena *arena, const Frontend *frontend, SandboxCall *call, Error *error)
{
    SCOPED_FD int debug_log = -1;
    if (redirect(call->output, STDOUT_FILENO, error) < 0 ||
        redirect(call->errors, STDERR_FILENO, error) < 0 ||
        open_log(call->debug_log, &debug_log, error) < 0 || settle(arena, call, error) < 0)
        return -1;

    const char *sandbox = action_sandbox(arena, call);
    JobOptions options = {.pipeline = pipeline_options_of(call, sandbox)};
    Job job = {arena, frontend, &options, .action = action_of_command(arena, call->command)};
    job.action->timeout_millis = (uint64_t)call->timeout_seconds * 1000;
    job.action->workspace = job.action->exec_root = call->directory;
    Inputs folders = {0};
    if (sandbox) {
        if (forest_adopt(arena, call->directory, exec_root_of_parent(arena, call->directory),
                         job.action, &folders, error) < 0)
            return -1;
        options.records = bazel_records_folder(arena, job.action);
    }
    Settings settings = drop_in_settings(arena, call);
    if (policy_impose(&settings, job.action, &job.policy, error) < 0 ||
        admission_obey(&job, error) < 0)
        return -1;
    drop_in_complete(call, job.policy.confinement);

    if (job_start(&job, error) < 0)
        return -1;
    if (sandbox)
        keep_evidence(&job, call, sandbox, &folders);
    else if (pipeline_dispose(job.pipeline, error) < 0)
        return -1;
    return conclude(&job, call, debug_log, error);
}
