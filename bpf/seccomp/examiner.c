#include "bpf/seccomp/examiner.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum {
    MOST_SCRATCH_BYTES = 16 << 10
};

int examiner_start(Examiner *self, Arena *arena, Observer *observer, Error *error)
{
    struct stat network;
    if (stat("/proc/self/ns/net", &network) < 0)
        return error_errno(error, "the seccomp tracer needs /proc");
    *self = (Examiner){
        .observer = observer,
        .scratch = arena_like(arena),
        .sandbox_mounts = proc_namespace(arena, observer->init, "mnt"),
        .host_network = network.st_ino,
    };
    tasks_start(&self->tasks, arena, observer);
    resolver_start(&self->resolver, arena, observer, true);
    return 0;
}

void examiner_close(Examiner *self)
{
    tasks_close(&self->tasks);
    arena_release(&self->scratch);
}

/* Most failures to read an argument are the call's own, which then looks nothing up. */
static void note_unread(Examiner *self)
{
    if (errno == ENAMETOOLONG)
        observer_gap(self->observer, GAP_CUT_PATH);
    else if (errno != EFAULT && errno != E2BIG && errno != ENOENT && errno != ENOTDIR &&
             errno != ESRCH)
        observer_gap(self->observer, GAP_UNREADABLE);
}

static bool needs_directory(const Call *call)
{
    FOR_EACH_IN (const Operand *operand, call->operands, 2)
        if (operand->name && !operand->base &&
            (operand->name[0] != '/' || call->flags & OPEN_IN_ROOT))
            return true;
    return call->syscall->kind == CALL_EXEC; /* an interpreter's name may be relative */
}

static int read_root_and_mounts(const Examiner *self, const Held *held, Viewpoint *out)
{
    if (!(out->root = task_read_path(held->arena, held->task, "root")))
        return -1;
    if (proc_namespace(held->arena, held->task->id, "mnt") == self->sandbox_mounts)
        return 0;
    const char *mountinfo = held_file(held, "mountinfo");
    if (!mountinfo)
        return -1;
    MountInfoList *mounts = ARENA_NEW(held->arena, MountInfoList);
    *mounts = mounts_parse(held->arena, mountinfo, out->root);
    out->mounts = mounts;
    return 0;
}

/* Reads where the thread stands, and resolves the call from there. */
static int resolve(Examiner *self, const Held *held, Call *call, Viewpoint *viewpoint)
{
    *viewpoint = (Viewpoint){.root = "/"};
    if (needs_directory(call)) {
        bool stale = self->rearranged || self->moved_folder;
        viewpoint->directory = stale ? task_read_path(held->arena, held->task, "cwd")
                                     : tasks_directory(&self->tasks, held->task);
        if (!viewpoint->directory)
            return -1;
    }
    if (self->rearranged && read_root_and_mounts(self, held, viewpoint) < 0)
        return -1;
    call->viewpoint = viewpoint;
    resolver_resolve_call(&self->resolver, call);
    return 0;
}

static void record_exec(Examiner *self, const Held *held, Call *call)
{
    Interpreters interpreters;
    interpreters_follow(held->arena, &self->resolver, call, NULL, &interpreters);
    call->error = forecast_exec(held, self->resolver.targets, &interpreters);
    if (!call->error) {
        const char *program = decode_program(held, call);
        bool script = interpreters.kind == PROGRAM_SCRIPT;
        Text arguments = decode_arguments(held, call, script ? program : NULL);
        tasks_note_children(&self->tasks, held->task);
        call->process = held->task->group->process = builder_exec(
            &self->observer->builder, call->process, program, arguments.bytes, arguments.length);
    }
    accesses_add_exec(&self->resolver, call, &interpreters);
}

static void record(Examiner *self, const Held *held, Call call)
{
    const Target *targets = self->resolver.targets;
    Viewpoint viewpoint;
    if (resolve(self, held, &call, &viewpoint) < 0)
        return note_unread(self);
    if (call.syscall->kind == CALL_EXEC)
        return record_exec(self, held, &call);
    call.error = forecast_call(held, &call, targets);
    if (is_trouble(call.error) || (call.operands[0].name && forecast_is_blind(held, targets)))
        observer_gap(self->observer, GAP_UNREADABLE);
    if (!call.error && call_creates_file(&call) && targets[0].only_absent)
        call.flags |= OPEN_CREATED;
    accesses_add(&self->resolver, &call);
    if (call.syscall->kind == CALL_RENAME)
        self->moved_folder |=
            call.flags & RENAME_EXCHANGE || targets[0].node->type == ACCESS__TYPE__FOLDER;
    accesses_apply_changes(&self->resolver, &call);
}

/* False if the thread has gone. */
static bool hold(Examiner *self, pid_t thread, const RawCall *raw, Held *held, Call *call)
{
    /* A new arena for each call would spend its time clearing its first block. */
    if (self->scratch.size > MOST_SCRATCH_BYTES)
        arena_release(&self->scratch);
    *held = (Held){&self->scratch, self->observer, self->host_network,
                   .task = tasks_find(&self->tasks, thread)};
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
        observer_gap(self->observer, GAP_UNDECODED);
        return true;
    }
    const char *refused = refused_name(self, raw);
    const Task *task = refused ? tasks_find(&self->tasks, thread) : NULL;
    if (task)
        builder_refused_call(&self->observer->builder, task->group->process, refused);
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
    Held held;
    Call call;
    if (!call_binds(kind_of(raw)) || !hold(self, thread, raw, &held, &call))
        return false;
    return call.syscall->kind == CALL_LISTEN ||
           (decode_address(&held, 0, &call) > 0 && !call.operands[0].name);
}

void examiner_add_returned(Examiner *self, pid_t thread, const RawCall *raw, long result)
{
    Held held;
    Call call;
    if (!hold(self, thread, raw, &held, &call))
        return observer_gap(self->observer, GAP_UNREADABLE);
    if (call.syscall->kind == CALL_BIND && decode_address(&held, 0, &call) < 0)
        return note_unread(self);
    call.error = result < 0 ? -result : 0;
    if (!call.error)
        decode_bound_port(&held, &call);
    if (call.text)
        accesses_add(&self->resolver, &call);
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
        resolve(self, &held, &call, &viewpoint) < 0)
        return true; /* making the call will show */
    const char *path = from_view(self->resolver.targets[0].resolved.bytes);
    struct stat file;
    return fstatat(self->observer->root, path, &file, 0) == 0 && S_ISFIFO(file.st_mode);
}
