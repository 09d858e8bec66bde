#include "bpf/seccomp/examiner.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "bpf/seccomp/decode.h"
#include "bpf/seccomp/filter.h"
#include "bpf/seccomp/forecast.h"
#include "bpf/trace/accesses.h"

enum {
    MOST_SCRATCH_BYTES = 16 << 10
};

int examiner_start(Examiner *self, Arena *arena, Watch *watch, pid_t init, Error *error)
{
    *self = (Examiner){
        .watch = watch,
        .arena = arena,
        .scratch = arena_like(arena),
        .targets = {target_new(arena), target_new(arena)},
        .sandbox_mounts = proc_namespace(arena, init, "mnt"),
    };
    struct stat network;
    if (stat("/proc/self/ns/net", &network) < 0)
        return error_errno(error, "the seccomp tracer needs /proc");
    self->host_network = network.st_ino;
    tasks_start(&self->tasks, arena, &watch->builder, init);
    resolver_start(&self->resolver, arena, &watch->builder, &watch->view, true);
    return 0;
}

void examiner_close(Examiner *self)
{
    tasks_close(&self->tasks);
    arena_release(&self->scratch);
}

static void add_gap(Examiner *self, GapKind kind)
{
    builder_gap(&self->watch->builder, kind, 1);
}

/* Most failures to read an argument are the call's own, which then looks nothing up. */
static void note_unread(Examiner *self)
{
    if (errno == ENAMETOOLONG)
        add_gap(self, GAP_CUT_PATH);
    else if (errno != EFAULT && errno != E2BIG && errno != ENOENT && errno != ENOTDIR &&
             errno != ESRCH)
        add_gap(self, GAP_UNREADABLE);
}

static bool needs_directory(const Call *call)
{
    for (const Operand *operand = call->operands; operand < call->operands + 2; operand++)
        if (operand->name && !operand->base &&
            (operand->name[0] != '/' || call->flags & OPEN_IN_ROOT))
            return true;
    return call->syscall->kind == CALL_EXEC; /* an interpreter's name may be relative */
}

static const char *read_directory(Examiner *self, const Held *held)
{
    if (self->rearranged || self->moved_folder)
        return task_read_path(held->arena, held->task, "cwd");
    return tasks_directory(&self->tasks, held->task);
}

static bool renames_folder(const Call *call, const Target targets[2])
{
    if (call->syscall->kind != CALL_RENAME)
        return false;
    bool exchanges = call->flags & RENAME_EXCHANGE;
    return exchanges || targets[0].node->type == ACCESS__TYPE__FOLDER;
}

static int read_viewpoint(Examiner *self, const Held *held, const Call *call, Viewpoint *out)
{
    *out = (Viewpoint){.root = "/"};
    if (needs_directory(call) && !(out->directory = read_directory(self, held)))
        return -1;
    if (!self->rearranged)
        return 0;
    if (!(out->root = task_read_path(held->arena, held->task, "root")))
        return -1;
    if (proc_namespace(held->arena, held->task->id, "mnt") == self->sandbox_mounts)
        return 0;
    const char *mountinfo = task_read_file(held->arena, held->task, "mountinfo");
    if (!mountinfo)
        return -1;
    MountInfoList *mounts = ARENA_NEW(held->arena, MountInfoList);
    *mounts = mounts_parse(held->arena, mountinfo, out->root);
    out->mounts = mounts;
    return 0;
}

static void record_exec(Examiner *self, const Held *held, const Circumstances *at, Call *call)
{
    Builder *builder = &self->watch->builder;
    Interpreters interpreters;
    interpreters_follow(held->arena, &self->resolver, call, &self->targets[0], NULL, &interpreters);
    call->error = forecast_exec(at, &self->targets[0], &interpreters);
    if (!call->error) {
        const char *program = decode_program(held, call);
        bool script = interpreters.kind == PROGRAM_SCRIPT;
        Text arguments = decode_arguments(held, call, script ? program : NULL);
        tasks_note_children(&self->tasks, held->task);
        call->process = held->task->group->process =
            builder_exec(builder, call->process, program, arguments.bytes, arguments.length);
    }
    accesses_add_exec(builder, call, &self->targets[0], &interpreters);
}

static void record(Examiner *self, const Held *held, Call call)
{
    Watch *watch = self->watch;
    Viewpoint viewpoint;
    if (read_viewpoint(self, held, &call, &viewpoint) < 0)
        return note_unread(self);
    call.viewpoint = &viewpoint;
    Circumstances at = {held, watch->view.root, &watch->options, self->host_network};
    resolver_resolve_call(&self->resolver, &call, self->targets);
    if (call.syscall->kind == CALL_EXEC)
        return record_exec(self, held, &at, &call);
    call.error = forecast_call(&at, &call, self->targets);
    if (is_trouble(call.error) || (call.operands[0].name && forecast_is_blind(&at, self->targets)))
        add_gap(self, GAP_UNREADABLE);
    if (!call.error && call_creates_file(&call) && self->targets[0].only_absent)
        call.flags |= OPEN_CREATED;
    accesses_add(&watch->builder, &call, self->targets);
    self->moved_folder |= renames_folder(&call, self->targets);
    accesses_apply_changes(&self->resolver, &call, self->targets);
}

/* False if the thread has gone. */
static bool hold(Examiner *self, pid_t thread, const RawCall *raw, Held *held, Call *call)
{
    /* A new arena for each call would spend its time clearing its first block. */
    if (self->scratch.size > MOST_SCRATCH_BYTES)
        arena_release(&self->scratch);
    *held = (Held){.arena = &self->scratch, .task = tasks_find(&self->tasks, thread)};
    if (!held->task)
        return false;
    memcpy(&held->arguments[1], raw->arguments, sizeof(raw->arguments));
    *call = (Call){.syscall = &syscalls[raw->number], .process = held->task->group->process};
    return true;
}

static void record_each_operand(Examiner *self, const Held *held, const Call *call)
{
    bool takes_address = call_takes_address(call->syscall->kind);
    size_t count = takes_address ? decode_address_count(held, call) : 1;
    for (size_t i = 0; i < count; i++) {
        Call each = *call;
        int named = takes_address ? decode_address(held, i, &each) : decode_operands(held, &each);
        if (named < 0)
            return note_unread(self);
        if (named)
            record(self, held, each);
    }
}

static CallKind kind_of(const RawCall *raw)
{
    if (raw->foreign)
        return CALL_UNDECODED;
    return raw->number > SYSCALL_LAST_KNOWN ? CALL_IGNORED : syscalls[raw->number].kind;
}

/* The name of a call that will fail for the tracer's sake, or NULL. */
static const char *refused_name(Examiner *self, const RawCall *raw)
{
    if (raw->number == SYS_seccomp)
        return "seccomp"; /* held only if it asks for a listener, and the kernel allows just one */
    if (raw->number == SYS_io_uring_setup)
        return "io_uring_setup";
    return filter_refuses(raw) ? arena_printf(&self->scratch, "syscall_%d", raw->number) : NULL;
}

bool examiner_add(Examiner *self, pid_t thread, const RawCall *raw)
{
    CallKind kind = kind_of(raw);
    if (kind == CALL_UNDECODED) {
        add_gap(self, GAP_UNDECODED);
        return true;
    }
    const char *refused = refused_name(self, raw);
    const Task *task = refused ? tasks_find(&self->tasks, thread) : NULL;
    if (task)
        builder_refused_call(&self->watch->builder, task->group->process, refused);
    if (kind == CALL_LISTEN || (kind == CALL_IGNORED && raw->number != SYS_exit_group))
        return true;

    Held held;
    Call call;
    if (!hold(self, thread, raw, &held, &call))
        return false;
    self->rearranged |= kind == CALL_MOUNT;
    if (raw->number == SYS_exit_group)
        tasks_note_children(&self->tasks, held.task);
    else
        record_each_operand(self, &held, &call);
    if (kind == CALL_CHDIR)
        task_note_move(held.task);
    return true;
}

bool examiner_needs_result(Examiner *self, pid_t thread, const RawCall *raw)
{
    if (!call_binds(kind_of(raw)))
        return false;
    Held held;
    Call call;
    if (!hold(self, thread, raw, &held, &call))
        return false;
    if (call.syscall->kind == CALL_LISTEN)
        return true;
    return decode_address(&held, 0, &call) > 0 && !call.operands[0].name;
}

void examiner_add_returned(Examiner *self, pid_t thread, const RawCall *raw, long result)
{
    Held held;
    Call call;
    if (!hold(self, thread, raw, &held, &call))
        return add_gap(self, GAP_UNREADABLE);
    if (call.syscall->kind == CALL_BIND && decode_address(&held, 0, &call) < 0)
        return note_unread(self);
    call.error = result < 0 ? -result : 0;
    if (!call.error)
        decode_bound_port(&held, &call);
    if (call.text)
        accesses_add(&self->watch->builder, &call, self->targets);
}

bool examiner_may_block(Examiner *self, pid_t thread, const RawCall *raw)
{
    CallKind kind = kind_of(raw);
    if (!call_opens(kind))
        return call_takes_address(kind) && !call_binds(kind);

    Held held;
    Call call;
    Viewpoint viewpoint;
    if (!hold(self, thread, raw, &held, &call) || decode_operands(&held, &call) <= 0 ||
        read_viewpoint(self, &held, &call, &viewpoint) < 0)
        return true; /* making the call will show */
    call.viewpoint = &viewpoint;
    resolver_resolve_call(&self->resolver, &call, self->targets);
    const char *path = from_view(self->targets[0].resolved.bytes);
    struct stat file;
    return fstatat(self->watch->view.root, path, &file, 0) == 0 && S_ISFIFO(file.st_mode);
}
