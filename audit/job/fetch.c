#include "audit/job/fetch.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "audit/arguments.h"
#include "audit/job/admission.h"
#include "audit/job/request.h"
#include "audit/job/unsandboxed.h"
#include "base/file.h"
#include "base/path.h"
#include "diagnosis/redact.h"
#include "proto/action.h"
#include "proto/store/record_file.h"

StrategyRequest *fetch_read_request(Arena *arena, const char *path, Error *error)
{
    SCOPED_FD int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return error_errno_null(error, "open %s", path);
    StrategyRequest *request = request_read(arena, file, error);
    if (!request)
        return error_wrap_null(error, "%s", path);
    return request->action->fetch
               ? request
               : error_set_null(error, EINVAL, "%s: it is not about a fetch", path);
}

const char *fetch_record_path(Arena *arena, const char *request_path)
{
    const char *suffix = strrchr(request_path, '.');
    size_t length = suffix ? (size_t)(suffix - request_path) : strlen(request_path);
    return arena_printf(arena, "%.*s" RECORD_SUFFIX, (int)length, request_path);
}

/* A fetch gets the whole environment of Bazel's client, tokens included. */
static void forget_environment(Arena *arena, Record *record)
{
    Action *action = record->action;
    FOR_EACH_OF (Action__EnvEntry *variable, action, env)
        variable->value = "";
    ArgumentFilter filter = arguments_filter_for(arena, record->trace);
    arguments_allow(&filter, (Strings){action->args, 1}); /* it may not have been found */
    FIELD_SET(action, args, arguments_trim(&filter, STRINGS_OF(action, args)));
    record->trace = arguments_trim_trace(&filter, record->trace);
    record->outcome->output_tail = (ProtobufCBinaryData){0};
    record->ruling->n_matched_rules = 0;
    record->ruling->n_notes = 0;
}

static int prepare(Job *job, Strings command, Error *error)
{
    JobOptions *options = job->options;
    options->pipeline.place = PLACE_IN_PLACE;
    options->pipeline.directory = path_absolute(job->arena, ".", error);
    options->policy = unsandboxed_flags(&options->policy, NULL);
    FIELD_SET(job->action, args, command);
    action_inherit_environment(job->arena, job->action);
    if (!options->pipeline.directory || action_settle(job->arena, job->action, "", error) < 0 ||
        admission_decide(job, error) < 0)
        return -1;
    job->policy.confinement->keep_capabilities = true;
    return 0;
}

/* Its presence says that tracing stopped a command of this fetch. */
static const char *untraceable_note(Arena *arena, const Action *action, const char *request_path)
{
    return arena_printf(arena, "%s/" STORE_UNTRACEABLE_FETCHES "/%s", action->output_base,
                        path_name(path_parent(arena, request_path)));
}

static int pass_on(Arena *arena, int held, Error *error)
{
    Text output;
    if (lseek(held, 0, SEEK_SET) < 0 ||
        fd_read_all(arena, held, "its output", SIZE_MAX, &output, error) < 0)
        return -1;
    fd_write_all(STDOUT_FILENO, output.bytes, output.length); /* or else the rule has gone */
    return 0;
}

int fetch_run(Job *job, const char *request_path, Strings command, Error *error)
{
    Arena *arena = job->arena;
    const char *note = untraceable_note(arena, job->action, request_path);
    if (access(note, F_OK) == 0)
        return error_set(error, EPERM, "tracing has stopped this fetch before");
    /* The rule must not get the output twice, should the command have to run again. */
    SCOPED_FD int held = memfd_create("output", MFD_CLOEXEC);
    if (held < 0)
        return error_errno(error, "make room for the output");
    job->options->pipeline.descriptors = (int[]){STDIN_FILENO, held, STDERR_FILENO};
    if (prepare(job, command, error) < 0 || job_start(job, error) < 0)
        return -1;
    job_dispose(job);
    const char *privileged = unsandboxed_privileged_program(job->record->trace);
    if (privileged) {
        file_write_string(arena, note, privileged, &(Error){0});
        return error_set(error, EPERM, "it needs the setuid program %s", privileged);
    }
    if (pass_on(arena, held, error) < 0)
        return -1;

    /* Tools put a token in the paths that they probe, as git does with a URL. */
    Redactor redactor = redactor_of(arena, job->record);
    Record *record = redactor_apply_to_message(&redactor, job->record);
    forget_environment(arena, record);
    /* The command's streams are the rule's to read. A request without a Record is reported. */
    record_write(arena, record, fetch_record_path(arena, request_path), &(Error){0});
    if (record->outcome->ending == OUTCOME__ENDING__NOT_STARTED)
        return error_set(error, ENOENT, "%s", record->outcome->failure);
    return record->outcome->command_exit_code;
}
