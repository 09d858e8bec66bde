#include "bpf/trace/builder.h"

#include "proto/gap.h"

enum {
    MOST_BYTES = 512 << 20,
};

static const struct {
    const char *kind, *detail;
} gaps[] = {
    [GAP_NOT_TRACED] = {"not-traced", "The action ran without a tracer."},
    [GAP_LOST_EVENTS] = {"lost-events", "Events came faster than they were read, and were lost."},
    [GAP_CUT_PATH] = {"cut-path", "A path was longer than 4,096 bytes."},
    [GAP_UNREADABLE] = {"unreadable-name",
                        "A name could not be read from its process, or looked up."},
    [GAP_UNDECODED] = {"undecoded-call",
                       "A system call was not understood: a 32-bit one, or a very new one."},
    [GAP_UNKNOWN_RESULT] = {"unknown-result", "An io_uring request was not seen to complete."},
    [GAP_TRACER_DIED] = {"tracer-died", "The tracer stopped before the action ended."},
    [GAP_TOO_MANY] = {"too-many-accesses", "The trace reached its size limit."},
    [GAP_NESTED_LISTENER] = {"nested-listener",
                             "Nothing was seen: a process can have only one seccomp listener, "
                             "and Spinney runs under another, as everything does on WSL2. "
                             "Start the tracer service, which uses eBPF."},
    [GAP_NESTED_OVERLAY] = {"nested-overlay",
                            "The action used an overlay of its own, whose layers are not known."},
    [GAP_SHARED_PROCESSES] = {"shared-processes",
                              "The work of processes that ran before or after the command, such "
                              "as a server, was not observed."},
    [GAP_UNSEEN_URING] = {"unseen-io-uring",
                          "The action used io_uring, for which this kernel has no tracepoints."},
    [GAP_INTERRUPTED_CALL] = {"interrupted-call",
                              "A signal may have made a call fail while the seccomp tracer held "
                              "it, in a process that was under a debugger or strace."},
};

Builder builder_new(Arena *arena)
{
    Trace *trace = message_new(arena, &trace__descriptor);
    trace->knows_creation = true;
    return (Builder){.arena = arena, .trace = trace, .key = text_new(arena)};
}

void builder_gap(Builder *builder, GapKind kind, uint64_t count)
{
    Trace *trace = builder->trace;
    if (!count)
        return;
    FOR_EACH_OF (Gap *gap, trace, gaps) {
        if (gap->kind == gaps[kind].kind) {
            gap->count += count;
            return;
        }
    }
    trace_add_gap(builder->arena, trace, gaps[kind].kind, gaps[kind].detail);
    trace->gaps[trace->n_gaps - 1]->count = count;
}

static bool has_room(Builder *builder, size_t bytes)
{
    builder->bytes += bytes;
    if (builder->bytes > MOST_BYTES)
        builder_gap(builder, GAP_TOO_MANY, 1);
    return builder->bytes <= MOST_BYTES;
}

static Process *add_process(Builder *builder, int32_t parent, uint32_t pid)
{
    Process *process = message_new(builder->arena, &process__descriptor);
    process->parent = parent;
    process->pid = pid;
    FIELD_ADD(builder->arena, builder->trace, processes, process);
    return process;
}

uint32_t builder_fork(Builder *builder, uint32_t parent, uint32_t pid)
{
    if (!builder->trace->n_processes) {
        add_process(builder, -1, pid);
        return 0;
    }
    if (!has_room(builder, sizeof(Process)))
        return parent;
    Process *process = add_process(builder, parent, pid);
    process->program = builder->trace->processes[parent]->program;
    process->forked = true;
    return builder->trace->n_processes - 1;
}

uint32_t builder_exec(Builder *builder, uint32_t process, const char *program,
                      const char *arguments, size_t length)
{
    Trace *trace = builder->trace;
    length = length < BUILDER_ARGUMENT_BYTES ? length : BUILDER_ARGUMENT_BYTES;
    if (!has_room(builder, sizeof(Process) + strlen(program) + length))
        return process;
    Process *image = trace->processes[process];
    if (builder->command_started) {
        image = add_process(builder, process, image->pid);
        process = trace->n_processes - 1;
    }
    builder->command_started = true;
    image->program = arena_string(builder->arena, program);
    FIELD_SET(image, args, strings_split_at_nuls(builder->arena, arguments, length));
    return process;
}

void builder_refused_call(Builder *builder, uint32_t process, const char *call)
{
    Trace *trace = builder->trace;
    FOR_EACH_OF (const RefusedCall *refused_call, trace, refused_calls)
        if (string_equal(refused_call->call, call))
            return;
    RefusedCall *refused = message_new(builder->arena, &refused_call__descriptor);
    refused->process = process;
    refused->call = arena_string(builder->arena, call);
    FIELD_ADD(builder->arena, trace, refused_calls, refused);
}

/* Every listing counts, and so does the order in which a name came and went. */
static bool repeats_count(const Access *access)
{
    Access__Operation operation = access->operation;
    if (access->error)
        return false;
    return access->created || operation == ACCESS__OPERATION__LIST ||
           operation == ACCESS__OPERATION__MKDIR || operation == ACCESS__OPERATION__CREATE ||
           operation == ACCESS__OPERATION__REMOVE;
}

void builder_access(Builder *builder, const Access *access)
{
    if (builder->bytes > MOST_BYTES)
        return builder_gap(builder, GAP_TOO_MANY, 1);
    /* The table's copy of the key holds the strings of the Access too. */
    Access copy = *access;
    const char **strings[] = {&copy.requested, &copy.resolved, &copy.other, &copy.address,
                              &copy.bound};
    Text *key = &builder->key;
    text_cut(key, 0);
    FOR_EACH_IN (const char **string, strings, COUNT_OF(strings))
        text_add_bytes(key, *string, strlen(*string) + 1);
    uint16_t rest[] = {access->error,     access->operation, access->type,
                       access->no_follow, access->created,   access->truncated};
    text_add_bytes(key, &access->process, sizeof(access->process));
    text_add_bytes(key, rest, sizeof(rest));
    text_add_bytes(key, &access->call, sizeof(access->call));

    bool added;
    const char *kept =
        table_insert_bytes(builder->arena, &builder->accesses, key->bytes, key->length, &added)
            ->key;
    if ((!added && !repeats_count(access)) || !has_room(builder, sizeof(Access) + key->length))
        return;
    FOR_EACH_IN (const char **string, strings, COUNT_OF(strings)) {
        *string = kept;
        kept += strlen(kept) + 1;
    }
    FIELD_ADD(builder->arena, builder->trace, accesses,
              memcpy(ARENA_NEW(builder->arena, Access), &copy, sizeof(copy)));
}
