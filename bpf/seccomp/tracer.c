/*
 * The tracer for those with no privilege. Each call of the table waits until Spinney has read its
 * arguments, resolved them and forecast its result; then the kernel carries it out unchanged.
 */
#include "bpf/tracer.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <seccomp.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/channel.h"
#include "bpf/seccomp/decode.h"
#include "bpf/seccomp/filter.h"
#include "bpf/seccomp/forecast.h"
#include "bpf/trace/accesses.h"
#include "bpf/trace/changes.h"

/* Since Linux 6.6: the two sides hand one processor back and forth, which is much faster. */
#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

/* What the descriptor is. Its number stays the same throughout. */
typedef enum {
    AWAITING_LISTENER,
    LISTENING,
    RETIRED,
} Stage;

typedef struct {
    Tracer tracer;
    Stage stage;
    int never_ready;
    Filter filter;
    Arena arena;
    Tasks tasks;
    Resolver resolver;
    Target targets[2];
    ino_t sandbox_mounts, host_network;
    bool rearranged; /* some process has changed its root or its mounts */
} SeccompTracer;

static void add_gap(SeccompTracer *self, GapKind kind)
{
    builder_gap(&self->tracer.watch->builder, kind, 1);
}

/* Most failures to read an argument are the call's own, which then looks nothing up. */
static void note_unread(SeccompTracer *self)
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

static int read_viewpoint(SeccompTracer *self, const Held *held, const Call *call, Viewpoint *out)
{
    *out = (Viewpoint){.root = "/"};
    if (needs_directory(call) && !(out->directory = task_read_path(held->arena, held->task, "cwd")))
        return -1;
    if (!self->rearranged)
        return 0;
    if (!(out->root = task_read_path(held->arena, held->task, "root")))
        return -1;
    if (task_namespace(held->task, "ns/mnt") == self->sandbox_mounts)
        return 0;
    const char *mountinfo = task_read_file(held->arena, held->task, "mountinfo");
    if (!mountinfo)
        return -1;
    MountTable *mounts = ARENA_NEW(held->arena, MountTable);
    *mounts = mounts_parse(held->arena, mountinfo, out->root);
    out->mounts = mounts;
    return 0;
}

static void record_exec(SeccompTracer *self, const Held *held, const Circumstances *at, Call *call)
{
    Builder *builder = &self->tracer.watch->builder;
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

static void record(SeccompTracer *self, const Held *held, Call call)
{
    Watch *watch = self->tracer.watch;
    Viewpoint viewpoint;
    if (read_viewpoint(self, held, &call, &viewpoint) < 0)
        return note_unread(self);
    call.viewpoint = &viewpoint;
    Circumstances at = {held, watch->view, &watch->options, self->host_network};
    resolver_resolve_call(&self->resolver, &call, self->targets);
    if (call.syscall->kind == CALL_EXEC)
        return record_exec(self, held, &at, &call);
    call.error = forecast_call(&at, &call, self->targets);
    if (is_trouble(call.error))
        add_gap(self, GAP_UNREADABLE);
    accesses_add(&watch->builder, &call, self->targets);
    changes_apply(&self->resolver, &call, self->targets);
}

static void examine(SeccompTracer *self, const Held *held, int number)
{
    Call call = {.syscall = &syscalls[number], .process = held->task->group->process};
    CallKind kind = call.syscall->kind;
    if (number == SYS_exit_group)
        return tasks_note_children(&self->tasks, held->task);
    if (kind == CALL_UNDECODED)
        return add_gap(self, GAP_UNDECODED);
    if (!self->sandbox_mounts)
        self->sandbox_mounts = task_namespace(held->task, "ns/mnt");
    self->rearranged |= kind == CALL_MOUNT;

    size_t count = call_takes_address(kind) ? decode_address_count(held, &call) : 1;
    for (size_t i = 0; i < count; i++) {
        Call each = call;
        int named = call_takes_address(kind) ? decode_address(held, i, &each)
                                             : decode_operands(held, &each);
        if (named < 0)
            return note_unread(self);
        if (named)
            record(self, held, each);
    }
}

static void attend(SeccompTracer *self)
{
    struct seccomp_notif notice = {0};
    int listener = self->tracer.descriptor;
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0)
        return; /* a signal took the call back; if it is made again, it is held again */

    SCOPED_ARENA Arena scratch = arena_like(&self->arena);
    Held held = {.arena = &scratch};
    memcpy(&held.arguments[1], notice.data.args, sizeof(notice.data.args));
    if (notice.data.arch != seccomp_arch_native() || (unsigned)notice.data.nr > SYSCALL_LAST_KNOWN)
        add_gap(self, GAP_UNDECODED);
    else if ((held.task = tasks_find(&self->tasks, notice.pid)))
        examine(self, &held, notice.data.nr);
    else if (ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &notice.id) == 0)
        add_gap(self, GAP_UNREADABLE);

    struct seccomp_notif_resp go_on = {.id = notice.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    TEMP_FAILURE_RETRY(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &go_on)); /* or it was killed */
}

static void become(SeccompTracer *self, Stage stage, int fd)
{
    self->stage = stage;
    TEMP_FAILURE_RETRY(dup3(fd, self->tracer.descriptor, O_CLOEXEC)); /* both are open */
}

static void take_listener(SeccompTracer *self)
{
    int refusal = 0;
    SCOPED_FD int listener = -1;
    ssize_t size =
        channel_receive(self->tracer.descriptor, &refusal, sizeof(refusal), &listener, 1);
    if (listener < 0) {
        if (size) /* or else the command was never started */
            add_gap(self, refusal == EBUSY ? GAP_NESTED_LISTENER : GAP_TRACER_DIED);
        return become(self, RETIRED, self->never_ready);
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    become(self, LISTENING, listener);
}

static void drain(Tracer *tracer)
{
    SeccompTracer *self = (SeccompTracer *)tracer;
    struct pollfd ready = {.fd = tracer->descriptor, .events = POLLIN};
    if (poll(&ready, 1, 0) <= 0)
        return;
    if (self->stage == AWAITING_LISTENER)
        take_listener(self);
    else if (ready.revents & POLLIN)
        attend(self);
    else if (ready.revents & POLLHUP)
        become(self, RETIRED, self->never_ready);
}

static int watch_init(Tracer *tracer, pid_t init, Error *error)
{
    SeccompTracer *self = (SeccompTracer *)tracer;
    struct stat network;
    if (stat("/proc/self/ns/net", &network) < 0)
        return error_errno(error, "the seccomp tracer needs /proc");
    self->host_network = network.st_ino;
    tasks_start(&self->tasks, &self->arena, &tracer->watch->builder, init);
    fd_close(&tracer->inherited);
    return 0;
}

static int take_view(Tracer *tracer, Error *error)
{
    (void)error;
    SeccompTracer *self = (SeccompTracer *)tracer;
    Watch *watch = tracer->watch;
    resolver_start(&self->resolver, &self->arena, &watch->builder, watch->view, watch->mountinfo,
                   true);
    for (size_t i = 0; i < COUNT_OF(self->targets); i++)
        self->targets[i] = target_new(&self->arena);
    return 0;
}

static int enter(Tracer *tracer, Error *error)
{
    return filter_install(&((SeccompTracer *)tracer)->filter, tracer->inherited, error);
}

/* A command that ran unfiltered may have ended before its message was read. */
static void finish(Tracer *tracer)
{
    if (((SeccompTracer *)tracer)->stage == AWAITING_LISTENER)
        drain(tracer);
}

static void close_tracer(Tracer *tracer)
{
    SeccompTracer *self = (SeccompTracer *)tracer;
    tasks_close(&self->tasks);
    arena_release(&self->arena);
    fd_close(&self->never_ready);
    fd_close(&tracer->descriptor);
    fd_close(&tracer->inherited);
}

static const TracerSteps steps = {
    .name = "seccomp",
    .watch = watch_init,
    .view = take_view,
    .enter = enter,
    .drain = drain,
    .finish = finish,
    .close = close_tracer,
};

Tracer *tracer_from_seccomp(Watch *watch, Error *error)
{
    if (watch->options.shares_processes) {
        error_describe(error, ENOTSUP,
                       "seccomp would break the processes that outlive the command");
        return NULL;
    }
    SeccompTracer *self = ARENA_NEW(watch->arena, SeccompTracer);
    if (filter_build(watch->arena, &self->filter, error) < 0)
        return NULL;
    int channel[2];
    SCOPED_FD int never_ready = eventfd(0, EFD_CLOEXEC);
    if (never_ready < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) < 0) {
        error_describe_errno(error, "cannot prepare the seccomp tracer");
        return NULL;
    }
    self->tracer = (Tracer){&steps, watch, .descriptor = channel[0], .inherited = channel[1]};
    self->never_ready = fd_take(&never_ready);
    self->arena = arena_like(watch->arena);
    return &self->tracer;
}
