#include "audit/job/strategy.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>

#include "audit/job/admission.h"
#include "audit/job/gate.h"
#include "audit/job/notices.h"
#include "audit/job/test_xml.h"
#include "audit/job/unsandboxed.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/path.h"
#include "bazel/client/folders.h"
#include "bazel/client/top_level.h"
#include "bazel/sandbox/call.h"
#include "diagnosis/survey/survey.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"
#include "spawn/policy/downgrade.h"

typedef struct {
    const StrategyRequest *request;
    const Turn *turn;
    int streams[3]; /* the command's */
    JobOptions *options;
    Job job;
    Gate gate;
    StrategyReply reply;
} Conversation;

/* A Frontend has no context of its own, and a helper has only one conversation. */
static StrategyReply *current_reply;

static void add_to_reply(Arena *arena, const char *message)
{
    notices_warn(arena, current_reply, message);
}

static bool has_nobody_to_ask(void)
{
    return false;
}

static const Frontend frontend = {.notice = add_to_reply, .can_confirm = has_nobody_to_ask};

static int send_reply(const Conversation *talk, const StrategyReply *reply, Error *error)
{
    uint32_t header = 0;
    Text bytes = text_new(talk->job.arena);
    text_add_bytes(&bytes, &header, sizeof(header));
    message_encode(&reply->base, &bytes);
    header = htonl(bytes.length - sizeof(header));
    memcpy(bytes.bytes, &header, sizeof(header));
    if (fd_write_all(talk->turn->output, bytes.bytes, bytes.length) < 0)
        return error_errno(error, "reply to Bazel");
    return 0;
}

static int open_stream(const char *path, int mode, int *out, Error *error)
{
    *out = open(path, mode | O_CLOEXEC, 0666);
    return *out < 0 ? error_errno(error, "open %s", path) : 0;
}

static int open_streams(const StrategyRequest *request, int streams[3], Error *error)
{
    const int append = O_WRONLY | O_CREAT | O_APPEND;
    if (open_stream("/dev/null", O_RDONLY, &streams[STDIN_FILENO], error) < 0 ||
        open_stream(request->stdout_file, append, &streams[STDOUT_FILENO], error) < 0)
        return -1;
    /* A test's two streams are one file. One descriptor keeps their order. */
    streams[STDERR_FILENO] = streams[STDOUT_FILENO];
    if (string_equal(request->stderr_file, request->stdout_file))
        return 0;
    return open_stream(request->stderr_file, append, &streams[STDERR_FILENO], error);
}

/* A .bazelrc may still have the drop-in's lines, whose tmpfs is only meant to stop Bazel's own. */
static Strings without_drop_in_guard(Arena *arena, const Strings *tmpfs)
{
    Strings kept = {0};
    for (size_t i = 0; i < tmpfs->count; i++)
        if (!string_equal(tmpfs->items[i], SANDBOX_CALL_GUARD))
            strings_add(arena, &kept, tmpfs->items[i]);
    return kept;
}

/* Applies the policy, and runs the command to its end. */
static int start(Conversation *talk, Error *error)
{
    const StrategyRequest *request = talk->request;
    JobOptions *options = talk->options;
    Job *job = &talk->job;
    bool unsandboxed = request->task == STRATEGY_REQUEST__TASK__UNSANDBOXED;
    if (unsandboxed) {
        options->pipeline.place = PLACE_UNSANDBOXED;
        options->pipeline.keep = false;
        options->policy = unsandboxed_flags(&options->policy);
    }
    options->policy.tmpfs = without_drop_in_guard(job->arena, &options->policy.tmpfs);
    options->pipeline.build_id = request->build_id;
    options->pipeline.reuse_forests = request->reuse_forests;
    options->pipeline.dispose_later = true;
    options->pipeline.descriptors = talk->streams;
    options->pipeline.grace_millis = request->grace_seconds ? request->grace_seconds * 1000L : -1;

    if (action_settle(job->arena, job->action, "/", error) < 0 ||
        (unsandboxed && top_level_complete(job->arena, job->action, error) < 0) ||
        open_streams(request, talk->streams, error) < 0 ||
        admission_decide(job->arena, &frontend, &options->policy, job->action, NULL, &job->policy,
                         error) < 0)
        return -1;
    job->policy.confinement->keep_capabilities |= unsandboxed;
    if (job_start(job, error) == 0)
        return 0;
    if (unsandboxed) {
        talk->reply.retry = STRATEGY_REPLY__RETRY__ALWAYS;
        talk->reply.retry_reason = escape_for_display(job->arena, error->message);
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
static bool is_still_wanted(const Conversation *talk)
{
    if (!talk->request->pause) {
        struct pollfd closed = {.fd = talk->turn->input, .events = POLLIN};
        return poll(&closed, 1, 0) <= 0;
    }
    StrategyReply early = STRATEGY_REPLY__INIT;
    early.result = result_of(&talk->job);
    char byte;
    return send_reply(talk, &early, &(Error){0}) == 0 &&
           fd_read_fully(talk->turn->input, &byte, 1) == 1;
}

/* Without a folder of the user's choice, only a Record that somebody may ask about is stored. */
static int save(Conversation *talk, Error *error)
{
    Job *job = &talk->job;
    JobOptions *options = talk->options;
    if (!options->records) {
        const char *folder = bazel_records_folder(job->arena, job->action);
        const Diagnosis *diagnosis = job->diagnosis;
        bool has_findings =
            diagnosis->n_findings && diagnosis->findings[0]->level != FINDING__LEVEL__NOTE;
        if (has_findings || options->pipeline.keep || talk->reply.result->exit_code != 0) {
            options->records = folder;
            survey_complete(job->arena, job->record);
        } else {
            record_discard(job->arena, job->record, folder);
        }
    }
    if (job_save(job, error) < 0)
        return -1;
    talk->reply.record = job->record_path ?: "";
    return 0;
}

/* Fails an action whose command succeeded, and says so where a test's result is looked up. */
static int fail_at_gate(Conversation *talk, const char *objection, Error *error)
{
    Arena *arena = talk->job.arena;
    const Action *action = talk->job.action;
    const char *message =
        arena_printf(arena, "the command succeeded, but --spinney_fail_on fails it: %s", objection);
    talk->reply.result->exit_code = JOB_FAIL_ON_MET;
    talk->reply.result->gate_failure = escape_for_display(arena, message);

    const char *report = action_getenv(action, "XML_OUTPUT_FILE");
    for (size_t i = 0; report && i < action->n_outputs; i++) {
        const Output *output = action->outputs[i];
        if (string_equal(output->path, report))
            return test_xml_add_failure(
                arena, path_join(arena, action->exec_root, output_destination(output)),
                action->label, message, error);
    }
    return 0;
}

static int judge(Conversation *talk, Error *error)
{
    Job *job = &talk->job;
    UnmendedAction unmended = UNMENDED_ACTION__INIT;
    unmended.label = job->action->label;
    unmended.primary_output = talk->request->primary_output;
    unmended.diagnosis = job->diagnosis;
    /* A failed run is never cached, and a cache may still hold the one before it. */
    bool succeeded = talk->reply.result->exit_code == 0;
    if (succeeded && gate_remember(job->arena, job->action, &unmended, error) < 0)
        return -1;

    /* A clean action does not pay for reading the baseline. */
    bool clean = job->diagnosis->verdict == DIAGNOSIS__VERDICT__CLEAN;
    const char *baseline = clean ? "" : talk->request->baseline;
    if (gate_open(job->arena, talk->options->fail_on, baseline, &talk->gate, error) < 0)
        return -1;
    gate_apply_baseline(&talk->gate, job->diagnosis);
    const char *objection = gate_objection(&talk->gate, job->diagnosis);
    if (objection && succeeded)
        return fail_at_gate(talk, objection, error);
    return 0;
}

/* Collects the outputs, and fills in the reply. */
static int conclude(Conversation *talk, Error *error)
{
    Job *job = &talk->job;
    Arena *arena = job->arena;
    job_collect(job);
    job_diagnose(job);
    talk->reply.result = result_of(job);
    if (!talk->request->audit && judge(talk, error) < 0)
        return -1;
    if (save(talk, error) < 0)
        return -1;

    const Outcome *outcome = job->record->outcome;
    if (outcome->ending == OUTCOME__ENDING__SPINNEY_FAILED)
        return error_set(error, EIO, "%s", outcome->failure);
    if (outcome->ending == OUTCOME__ENDING__NOT_STARTED) {
        const char *line = arena_printf(arena, "%s\n", escape_for_display(arena, outcome->failure));
        fd_write_all(talk->streams[STDERR_FILENO], line, strlen(line)); /* the status tells too */
    }

    Strings downgrades = downgrades_in_words(arena, job->record->confinement);
    for (size_t i = 0; i < downgrades.count; i++)
        notices_warn(arena, &talk->reply, downgrades.items[i]);
    if (talk->request->audit)
        unsandboxed_advise_retry(job, &talk->reply);
    else
        notices_of_job(job, &talk->gate, &talk->reply);
    return 0;
}

static int review(Conversation *talk, Error *error)
{
    const StrategyRequest *request = talk->request;
    if (gate_open(talk->job.arena, talk->options->fail_on, request->baseline, &talk->gate, error) <
        0)
        return -1;
    return gate_review(&talk->gate, request->action->output_base, &talk->reply, error);
}

/* Sends the last reply. If `status` is negative, `error` is the failure that it reports. */
static int finish(Conversation *talk, int status, Error *error)
{
    Arena *arena = talk->job.arena;
    if (status < 0) {
        talk->reply.result = NULL;
        talk->reply.failure =
            arena_printf(arena, "spinney: %s", escape_for_display(arena, error->message));
    }
    if (send_reply(talk, &talk->reply, error) < 0)
        return -1;
    fork_server_hand_back(talk->turn);
    return 0;
}

static int run(Conversation *talk, Error *error)
{
    if (start(talk, error) < 0)
        return finish(talk, -1, error);

    /* A cancellation would now only leave half of the outputs, or the sandbox, behind. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    int status = 0;
    if (is_still_wanted(talk))
        status = finish(talk, conclude(talk, error), error);
    job_dispose(&talk->job);
    return status;
}

int strategy_serve(Arena *arena, const Turn *turn, JobOptions *options, Error *error)
{
    const StrategyRequest *request = turn->request;
    Conversation *talk = ARENA_NEW(arena, Conversation);
    *talk = (Conversation){
        .request = request,
        .turn = turn,
        .options = options,
        .job = {.arena = arena,
                .frontend = &frontend,
                .options = options,
                .action = request->action},
        .reply = STRATEGY_REPLY__INIT,
    };
    current_reply = &talk->reply;
    if (request->task == STRATEGY_REQUEST__TASK__REVIEW)
        return finish(talk, review(talk, error), error);
    return run(talk, error);
}
