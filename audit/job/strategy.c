#include "audit/job/strategy.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>

#include "audit/index/travel.h"
#include "audit/job/admission.h"
#include "audit/job/request.h"
#include "audit/job/unsandboxed.h"
#include "base/escape.h"
#include "base/file.h"
#include "bazel/client/folders.h"
#include "bazel/client/top_level.h"
#include "bazel/sandbox/call.h"
#include "diagnosis/survey/survey.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "spawn/policy/downgrade.h"

/* A process serves one request, and its Frontend has no context of its own. */
static StrategyReply reply = STRATEGY_REPLY__INIT;
static int streams[3]; /* the command's */

static void add_to_reply(Arena *arena, const char *message)
{
    notices_warn(arena, &reply, "%s", message);
}

static const Frontend frontend = {.notice = add_to_reply};

static int open_stream(const char *path, int *out, Error *error)
{
    *out = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    return *out < 0 ? error_errno(error, "open %s", path) : 0;
}

static int open_streams(const StrategyRequest *request, Error *error)
{
    streams[STDIN_FILENO] = -1; /* an empty pipe, as under linux-sandbox */
    if (open_stream(request->stdout_file, &streams[STDOUT_FILENO], error) < 0)
        return -1;
    /* A test's two streams are one file. One descriptor keeps their order. */
    streams[STDERR_FILENO] = streams[STDOUT_FILENO];
    if (string_equal(request->stderr_file, request->stdout_file))
        return 0;
    return open_stream(request->stderr_file, &streams[STDERR_FILENO], error);
}

/* A .bazelrc may still have the drop-in's lines, whose tmpfs is only meant to stop Bazel's own. */
static Strings without_drop_in_guard(Arena *arena, Strings tmpfs)
{
    Strings kept = {0};
    FOR_EACH (const char *folder, tmpfs)
        if (!string_equal(folder, SANDBOX_CALL_GUARD))
            strings_add(arena, &kept, folder);
    return kept;
}

/* Applies the policy, and runs the command to its end. */
static int start(Job *job, const StrategyRequest *request, Error *error)
{
    JobOptions *options = job->options;
    bool unsandboxed = request->task == STRATEGY_REQUEST__TASK__UNSANDBOXED;
    if (unsandboxed) {
        options->pipeline.place = PLACE_UNSANDBOXED;
        options->pipeline.keep = false;
        options->policy = unsandboxed_flags(&options->policy, options->pipeline.tracer);
    }
    options->policy.tmpfs = without_drop_in_guard(job->arena, options->policy.tmpfs);
    options->pipeline.build_id = request->build_id;
    options->pipeline.reuse_forests = request->reuse_forests;
    options->pipeline.dispose_later = true;
    options->pipeline.descriptors = streams;
    options->pipeline.grace_millis = request->grace_seconds ? request->grace_seconds * 1000L : -1;

    if (action_settle(job->arena, job->action, "/", error) < 0 ||
        (unsandboxed && top_level_complete(job->arena, job->action, error) < 0) ||
        open_streams(request, error) < 0 || admission_decide(job, error) < 0)
        return -1;
    job->policy.confinement->keep_capabilities |= unsandboxed;
    if (job_start(job, error) == 0)
        return 0;
    if (unsandboxed) {
        reply.retry = STRATEGY_REPLY__RETRY__ALWAYS;
        reply.retry_reason = escape_for_display(job->arena, error->message);
    }
    return -1;
}

static StrategyResult *result_of(const Job *job)
{
    const Record *record = job->record;
    StrategyResult *result = message_new(job->arena, &strategy_result__descriptor);
    result->exit_code = record->outcome->exit_code;
    result->timed_out = record->outcome->ending == OUTCOME__ENDING__TIMED_OUT;
    result->traced = record->trace->n_gaps == 0;
    result->usage = record->outcome->usage;
    result->timings = record->timings;
    return result;
}

/* Whether Bazel still wants the outputs, now that the command has ended. */
static bool is_still_wanted(const Job *job, const StrategyRequest *request)
{
    if (!request->pause)
        return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) <= 0;
    StrategyReply early = STRATEGY_REPLY__INIT;
    early.result = result_of(job);
    char byte;
    return request_answer(job->arena, STDOUT_FILENO, &early.base, &(Error){0}) == 0 &&
           fd_read_fully(STDIN_FILENO, &byte, 1) == 1;
}

/* On a host without a tracer every Record would have that gap, and nothing else. */
static bool may_be_asked_about(const Job *job)
{
    const Diagnosis *diagnosis = job->diagnosis;
    const Record *record = job->record;
    if (diagnosis->n_findings && diagnosis->findings[0]->level != FINDING__LEVEL__NOTE)
        return true;
    return job->options->pipeline.keep || record->outcome->exit_code != 0 ||
           (diagnosis->n_gaps && !string_equal(record->trace->tracer, "none"));
}

/* Without a folder of the user's choice, only a Record that somebody may ask about is stored. */
static int save(Job *job, uint32_t attempt, Error *error)
{
    JobOptions *options = job->options;
    const char *folder = options->records ?: bazel_records_folder(job->arena, job->action);
    attempts_make_way(job->arena, job->action, folder, attempt);
    if (!options->records && may_be_asked_about(job)) {
        options->records = folder;
        survey_complete(job->arena, job->record);
    }
    if (job_save(job, error) < 0)
        return -1;
    reply.record = job->record_path ?: "";
    return 0;
}

/* Collects the outputs, and fills in the reply. */
static int conclude(Job *job, const StrategyRequest *request, Error *error)
{
    Arena *arena = job->arena;
    job_collect(job);
    job_diagnose(job);
    reply.result = result_of(job);
    reply.evidence = travel_pack(job, request->key_on_reads);
    if (save(job, request->attempt, error) < 0)
        return -1;

    const Outcome *outcome = job->record->outcome;
    if (outcome->ending == OUTCOME__ENDING__SPINNEY_FAILED)
        return error_set(error, EIO, "%s", outcome->failure);
    if (outcome->ending == OUTCOME__ENDING__NOT_STARTED) {
        const char *line = arena_printf(arena, "%s\n", escape_for_display(arena, outcome->failure));
        fd_write_all(streams[STDERR_FILENO], line, strlen(line)); /* the status tells too */
    }

    FOR_EACH (const char *downgrade, downgrades_in_words(arena, job->record->confinement))
        notices_warn(arena, &reply, "%s", downgrade);
    if (request->audit || request->task == STRATEGY_REQUEST__TASK__UNSANDBOXED)
        unsandboxed_advise_retry(job, &reply);
    const Presentation *presentation = job->record->presentation;
    if (presentation->kept && !request->audit)
        notices_inform(arena, &reply, "the sandbox of %s is kept in %s", job->action->label,
                       presentation->sandbox);
    return 0;
}

/* Sends the last reply. If `status` is negative, `error` is the failure that it reports. */
static int finish(Arena *arena, const Turn *turn, int status, Error *error)
{
    if (status < 0) {
        reply.result = NULL;
        reply.failure =
            arena_printf(arena, "spinney: %s", escape_for_display(arena, error->message));
    }
    if (request_answer(arena, STDOUT_FILENO, &reply.base, error) < 0)
        return -1;
    fd_write_all(turn->server, "", 1); /* or else the server has gone */
    return 0;
}

int strategy_serve(Arena *arena, const Turn *turn, JobOptions *options, Error *error)
{
    const StrategyRequest *request = turn->request;
    Job job = {arena, &frontend, options, .action = request->action};
    if (start(&job, request, error) < 0)
        return finish(arena, turn, -1, error);

    /* A cancellation would now only leave half of the outputs, or the sandbox, behind. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    int status = 0;
    if (is_still_wanted(&job, request))
        status = finish(arena, turn, conclude(&job, request, error), error);
    job_dispose(&job);
    return status;
}
