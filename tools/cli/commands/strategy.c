/*
 * The helper's side of Bazel's strategy; tools/strategy/Helper.java is the other.
 *
 * Standard input brings two parts, each after its length in four bytes, highest first: the flags,
 * with NULs between them, and a binary Action. (Java would recode a command line.) It then stays
 * open, unless Bazel cancels the action.
 *
 * Standard output and error are one pipe, which carries lines. "error: ", "warning: " and "note: "
 * begin a message for Bazel's console, and indented lines continue it. "result: " and its numbers
 * come last. With --pause there is an earlier result, and outputs wait for one more byte of input.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/path.h"
#include "bazel/client/folders.h"
#include "diagnosis/report/print.h"
#include "diagnosis/survey/survey.h"
#include "proto/action.h"
#include "proto/codec/spec.h"
#include "proto/store/record_file.h"
#include "tools/cli/console.h"
#include "tools/cli/flags.h"
#include "tools/cli/policy_flags.h"
#include "tools/cli/running.h"

typedef struct {
    RunningOptions running;
    Strings env;
    const char *stdout_path, *stderr_path;
    long grace_seconds;
    bool pause, quiet;
} StrategyOptions;

#define AT(member) offsetof(StrategyOptions, member)

static const Flag strategy_flags[] = {
    {"--env", FLAG_LIST, AT(env), "NAME=VALUE", "A variable of Bazel's client, for Spinney itself"},
    {"--stdout", FLAG_STRING, AT(stdout_path), "FILE", "Where the command's output goes"},
    {"--stderr", FLAG_STRING, AT(stderr_path), "FILE", "Where the command's errors go"},
    {"--grace-seconds", FLAG_NUMBER, AT(grace_seconds), "N", "From SIGTERM to SIGKILL"},
    {"--pause", FLAG_SWITCH, AT(pause), NULL, "Ask before moving the outputs into place"},
    {"--quiet", FLAG_SWITCH, AT(quiet), NULL, "Leave the findings to a later report"},
    {0},
};

static int read_part(Arena *arena, Text *out, Error *error)
{
    uint32_t header = 0;
    ssize_t got = fd_read_fully(STDIN_FILENO, &header, sizeof(header));
    size_t length = ntohl(header);
    if (got != sizeof(header) || length > SPEC_MOST_BYTES)
        return error_set(error, EINVAL, "the request from Bazel is absent or too large");
    Text part = text_new(arena);
    if (fd_read_fully(STDIN_FILENO, text_reserve(&part, length), length) != (ssize_t)length)
        return error_set(error, EINVAL, "the request from Bazel is cut short");
    text_cut(&part, length);
    *out = part;
    return 0;
}

static StrategyOptions *read_options(const Invocation *invocation, Error *error)
{
    Text part;
    if (read_part(invocation->arena, &part, error) < 0)
        return NULL;
    Strings words = {0};
    for (size_t at = 0; at <= part.length; at += strlen(part.bytes + at) + 1)
        strings_add(invocation->arena, &words, part.bytes + at);
    Invocation request = {.arena = invocation->arena, .command = invocation->command};
    return flags_parse(&request, (char *const *)words.items, error) < 0 ? NULL : request.options;
}

static Action *read_action(Arena *arena, Error *error)
{
    Text part;
    if (read_part(arena, &part, error) < 0)
        return NULL;
    Action *action = spec_decode(arena, part.bytes, part.length, error);
    return action && action_settle(arena, action, "/", error) == 0 ? action : NULL;
}

/* A test's two streams are one file, and then one descriptor. */
static int open_streams(const StrategyOptions *options, int streams[3], Error *error)
{
    const char *paths[] = {"/dev/null", options->stdout_path ?: "", options->stderr_path ?: ""};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        int mode = i == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_APPEND;
        streams[i] = i == STDERR_FILENO && string_equal(paths[i], paths[STDOUT_FILENO])
                         ? streams[STDOUT_FILENO]
                         : open(paths[i], mode | O_CLOEXEC, 0666);
        if (streams[i] < 0)
            return error_errno(error, "open %s", paths[i]);
    }
    return 0;
}

/* Runner.java names these numbers. */
static void send_result(const Job *job, int status)
{
    const Outcome *outcome = job->record->outcome;
    const Usage *usage = outcome->usage;
    const Timings *timings = job->record->timings;
    const int64_t numbers[] = {
        status,
        outcome->ending == OUTCOME__ENDING__TIMED_OUT,
        status != outcome->exit_code,
        usage->user_micros / 1000,
        usage->system_micros / 1000,
        usage->max_resident_kib,
        usage->blocks_read,
        usage->blocks_written,
        usage->involuntary_switches,
        timings->stage_micros / 1000,
        timings->run_micros / 1000,
        timings->collect_micros / 1000,
    };
    Text line = text_new(job->arena);
    text_add(&line, "result:");
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        text_printf(&line, " %" PRId64, numbers[i]);
    text_add_char(&line, '\n');
    console_tell(&line);
}

/* Whether Bazel still wants the outputs, now that the command has ended. */
static bool still_wanted(const Job *job, bool pause)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    if (!pause)
        return poll(&input, 1, 0) <= 0;
    send_result(job, job->record->outcome->exit_code);
    char byte;
    return fd_read_fully(STDIN_FILENO, &byte, 1) == 1;
}

/* Without a folder of the user's choice, only a Record that somebody may ask about is stored. */
static int save(Job *job, JobOptions *options, Error *error)
{
    if (!options->records) {
        const char *folder = bazel_records_folder(job->arena, job->action);
        bool findings = job->diagnosis->verdict == DIAGNOSIS__VERDICT__FINDINGS;
        if (findings || options->pipeline.keep || job_status(job) != 0) {
            options->records = folder;
            survey_take(job->arena, job->record, true);
        } else {
            record_discard(job->arena, job->record, folder);
        }
    }
    return job_save(job, error);
}

static void tell_findings(const Job *job)
{
    Arena *arena = job->arena;
    Diagnosis diagnosis = *job->diagnosis;
    Text text = text_new(arena);
    /* Bazel shows a repeated message once, so this one does without the label. */
    if (string_equal(job->options->pipeline.tracer ?: "", "none")) {
        text_add(&text, "warning: spinney: actions are not traced (--spinney_tracer=none)\n");
        diagnosis.n_gaps = 0;
    }
    print_diagnosis(&text, &diagnosis, false);

    const char *label = escape_for_display(arena, job->action->label);
    const Presentation *presentation = job->record->presentation;
    if (presentation->kept)
        text_printf(&text, "note: the sandbox of %s is kept in %s\n", label,
                    escape_for_display(arena, presentation->sandbox));
    if (job->record_path && job_status(job) != 0)
        text_printf(&text, "note: to investigate %s: spinney explain %s\n", label,
                    escape_for_shell(arena, job->record_path));
    console_tell(&text);
}

static int conclude(Job *job, StrategyOptions *options, Error *error)
{
    const Outcome *outcome = job->record->outcome;
    if (save(job, &options->running.job, error) < 0)
        return -1;
    if (outcome->ending == OUTCOME__ENDING__SPINNEY_FAILED)
        return error_set(error, EIO, "%s", outcome->failure);
    if (outcome->ending == OUTCOME__ENDING__NOT_STARTED) {
        const char *line =
            arena_printf(job->arena, "%s\n", escape_for_display(job->arena, outcome->failure));
        /* If this fails, the status still tells. */
        fd_write_all(options->running.job.pipeline.descriptors[STDERR_FILENO], line, strlen(line));
    }
    running_tell_downgrades(job);
    if (!options->quiet)
        tell_findings(job);
    send_result(job, job_status(job));
    return 0;
}

static int strategy(const Invocation *invocation, Error *error)
{
    Job job = {.arena = invocation->arena, .frontend = &console_frontend};
    int *streams = ARENA_ARRAY(job.arena, int, 3);
    StrategyOptions *options = read_options(invocation, error);
    if (!options || !(job.action = read_action(job.arena, error)) ||
        open_streams(options, streams, error) < 0)
        return -1;
    if (options->env.count)
        environ = (char **)options->env.items;
    options->running.job.pipeline.descriptors = streams;
    options->running.job.pipeline.grace_millis = options->grace_seconds * 1000 ?: -1;
    job.options = &options->running.job;

    if (job_start(&job, error) < 0)
        return -1;
    signal(SIGTERM, SIG_IGN); /* a cancellation would now only cut the cleaning up short */
    bool wanted = still_wanted(&job, options->pause);
    job_finish(&job, wanted);
    return wanted ? conclude(&job, options, error) : 0;
}

const Command strategy_command = {
    .name = "strategy",
    .synopsis = "",
    .description = "Runs one action for Bazel's strategy, which alone starts this command.",
    .example = "bazel build --spawn_strategy=spinney,local //...",
    .groups = {{running_flags, AT(running)},
               {policy_flags, AT(running.job.policy)},
               {strategy_flags, 0}},
    .options_size = sizeof(StrategyOptions),
    .failure_status = JOB_SPINNEY_FAILED,
    .main = strategy,
};
