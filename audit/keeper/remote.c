/* A spawn that runs on a remote worker: whether it can be traced there, and what its trace says. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "audit/index/travel.h"
#include "audit/job/unsandboxed.h"
#include "audit/keeper/steps.h"
#include "audit/remote/join.h"
#include "audit/remote/platform.h"
#include "base/clock.h"
#include "base/escape.h"
#include "base/file.h"
#include "bazel/names/stores.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"

enum {
    MOST_INPUTS_STORED_FOR_WARNING = 1000,
    LONGEST_TAIL = 64 << 10, /* as Outcome.output_tail has it */
};

static bool tries_remote_key(const Keeper *keeper, const Ticket *ticket)
{
    return keeper->settings->enabled && keeper->settings->observed_inputs &&
           ticket->policy.is_default && ticket->attempt == 0 &&
           ticket->policy.resolved.ruling->decision == RULING__DECISION__ALLOW;
}

bool plan_remote(const Keeper *keeper, Ticket *ticket, KeeperReply *reply)
{
    Arena *arena = &ticket->arena;
    struct utsname host = {0};
    uname(&host); /* it fails only for a bad address */
    const char *obstacle =
        remote_platform_obstacle(arena, ticket->plan->platform, ticket->action, host.machine);
    if (obstacle)
        reply->obstacle = escape_for_display(arena, obstacle);
    reply->tries_remote_key = !obstacle && tries_remote_key(keeper, ticket);
    return !obstacle;
}

static void add_end_of_file(Text *text, const char *path)
{
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    off_t size = MIN(status.st_size, LONGEST_TAIL);
    size_t before = text->length;
    ssize_t got = pread(fd, text_reserve(text, size), size, status.st_size - size);
    text_cut(text, before + MAX(got, 0));
}

/* Bazel has downloaded what the command printed, so the worker need not send it twice. */
static ProtobufCBinaryData read_tail(Arena *arena, const KeeperRequest *request)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < request->n_stream_files; i++)
        if (!strings_contain((Strings){request->stream_files, i}, request->stream_files[i]))
            add_end_of_file(&text, request->stream_files[i]);
    size_t size = MIN(text.length, LONGEST_TAIL);
    return (ProtobufCBinaryData){size, (uint8_t *)text.bytes + text.length - size};
}

static const char *packages_file(const Keeper *keeper, Arena *arena, uint64_t stamp)
{
    return arena_printf(arena, "%s/" STORE_WORKERS "/%016" PRIx64,
                        keeper->index->places.output_base, stamp);
}

/* NULL if they have not been listed. A damaged list is removed, so that it is made again. */
static const HostIndex *packages_of(Keeper *keeper, Arena *arena, uint64_t stamp)
{
    TableEntry *entry = table_insert_number(keeper->arena, &keeper->workers, stamp, NULL);
    if (entry->value || !stamp)
        return entry->value;
    const char *path = packages_file(keeper, arena, stamp);
    Error absent;
    const HostInventory *list =
        frame_read(keeper->arena, FRAME_EVIDENCE, &host_inventory__descriptor, path, &absent);
    if (list)
        entry->value = (void *)inventory_index(keeper->arena, list);
    else
        unlink(path);
    return entry->value;
}

/* Why the command may end otherwise untraced, or NULL. */
static const char *tracing_in_the_way(Arena *arena, const RemoteTrace *remote)
{
    if (*remote->privileged_program)
        return arena_printf(arena, "it needs the setuid program %s",
                            escape_for_display(arena, remote->privileged_program));
    bool failed = remote->outcome->exit_code != 0;
    return failed && unsandboxed_met_tracer(remote->trace) ? "it fails when it is traced" : NULL;
}

void receive_trace(Keeper *keeper, Ticket *ticket, const KeeperRequest *request, KeeperReply *reply)
{
    Arena *arena = &ticket->arena;
    Text frame;
    Error absent;
    bool exists = ticket->plan->platform &&
                  file_read(arena, request->trace_file, FRAME_EVIDENCE_LIMIT, &frame, &absent) == 0;
    RemoteTrace *remote = ticket->received =
        exists ? remote_trace_decode(arena, text_as_data(frame)) : NULL;
    if (!remote)
        return;
    reply->received = true;
    reply->has_gaps = remote->trace->n_gaps > 0;
    if (remote->packages && !packages_of(keeper, arena, remote->packages))
        reply->packages_file = packages_file(keeper, arena, remote->packages);
    reply->obstacle = tracing_in_the_way(arena, remote) ?: "";
    if (remote->outcome->exit_code == 0)
        return;
    remote->outcome->output_tail = read_tail(arena, request);
    reply->wants_inputs = keeper->audits;
}

/* The worker's own files are never compared with this machine's. */
static void drop_inputs_of_host(RunEvidence *evidence)
{
    size_t kept = 0;
    FOR_EACH_OF (ObservedInput *input, evidence, observed)
        if (!observed_input_is_of_host(input))
            evidence->observed[kept++] = input;
    evidence->n_observed = kept;
    evidence->start_unix_micros = clock_wall_micros(); /* the worker's clock is not ours */
}

/* Storing takes about a microsecond an input, so for a large action it costs more than tracing. */
static bool is_worth_storing(const Keeper *keeper, const Job *job)
{
    Finding__Level level = worst_level(job->diagnosis);
    if (level == FINDING__LEVEL__WARNING && job->action->n_inputs <= MOST_INPUTS_STORED_FOR_WARNING)
        return true;
    return keeper->options->records || job->record->outcome->exit_code != 0 ||
           job->diagnosis->n_gaps || level == FINDING__LEVEL__ERROR;
}

StrategyReply *conclude_remote(Keeper *keeper, Ticket *ticket, const char *folder, Error *error)
{
    Arena *arena = &ticket->arena;
    RemoteClient client = {
        .action = remembered_sort(arena, ticket->remembered, ticket->plan->about),
        .policy = &ticket->policy.resolved,
        .home = keeper->index->places.home,
        .platform = remote_platform_name(arena, ticket->plan->platform, ticket->action),
        .packages = packages_of(keeper, arena, ticket->received->packages),
    };
    Job job = {.arena = arena, .policy = *client.policy};
    if (!(job.record = remote_join(arena, ticket->received, &client, error)))
        return NULL;
    remote_survey(arena, job.record, ticket->received, &client);
    job.action = job.record->action;
    job.diagnosis = diagnose(arena, job.record, &(DiagnoseOptions){.rules = job.policy.rules});

    StrategyReply *ran = message_new(arena, &strategy_reply__descriptor);
    ran->result = message_new(arena, &strategy_result__descriptor);
    ran->result->exit_code = job.record->outcome->exit_code;
    ran->result->timings = job.record->timings;
    ran->evidence = travel_pack(&job, false);
    drop_inputs_of_host(ran->evidence);
    if (!is_worth_storing(keeper, &job))
        return ran;
    remote_complete(arena, job.record, &client);
    return (ran->record = record_store(arena, job.record, folder, error)) ? ran : NULL;
}
