/*
 * The tracer for those with no privilege. Each call of the table waits until Spinney has examined
 * it; then the kernel carries it out unchanged.
 */
#include "bpf/tracer.h"

#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include "base/channel.h"
#include "bpf/seccomp/examiner.h"
#include "bpf/seccomp/filter.h"
#include "bpf/seccomp/tracees.h"

/* Since Linux 6.6: the two sides hand one processor back and forth, which is much faster. */
#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

/* The places in Tracer.descriptors. */
enum {
    CALLS, /* first the socket by which the listener comes, and then the listener */
    STOPS, /* a signalfd for SIGCHLD */
};

typedef struct {
    Tracer tracer;
    Arena arena;
    pid_t init;
    Filter filter;
    bool awaits_listener;
    bool blocked_sigchld;
    Examiner examiner;
    Tracees tracees;

    uint64_t next_notification; /* its id, or 0 before the first */
    uint64_t saved_before;      /* Tracees.calls_saved at the last notification */
    int64_t suspect_calls;      /* see count_withdrawn */
} SeccompTracer;

static void add_gap(SeccompTracer *self, GapKind kind, uint64_t count)
{
    builder_gap(&self->tracer.watch->builder, kind, count);
}

/*
 * The kernel numbers notifications in sequence, so a missing number is a held call that a signal
 * interrupted. It does not say whose. One that no guard saved may be an exposed thread's.
 */
static void count_withdrawn(SeccompTracer *self, uint64_t notification)
{
    uint64_t withdrawn = self->next_notification ? notification - self->next_notification : 0;
    uint64_t saved = self->tracees.calls_saved - self->saved_before;
    self->next_notification = notification + 1;
    self->saved_before = self->tracees.calls_saved;
    if (tracees_were_exposed(&self->tracees))
        self->suspect_calls += (int64_t)(withdrawn - saved);
}

static void examine(SeccompTracer *self, const struct seccomp_notif *notice, const RawCall *call)
{
    pid_t thread = (pid_t)notice->pid;
    if (examiner_needs_result(&self->examiner, thread, call) &&
        tracees_await_result(&self->tracees, thread, call))
        return;
    if (examiner_add(&self->examiner, thread, call))
        return;
    if (ioctl(self->tracer.descriptors[CALLS], SECCOMP_IOCTL_NOTIF_ID_VALID, &notice->id) == 0)
        add_gap(self, GAP_UNREADABLE, 1);
}

static void attend_call(SeccompTracer *self)
{
    struct seccomp_notif notice = {0};
    if (ioctl(self->tracer.descriptors[CALLS], SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0)
        return; /* a signal took the call back; if it is made again, it is held again */
    count_withdrawn(self, notice.id);

    RawCall call = {
        .foreign = notice.data.arch != seccomp_arch_native() ||
                   (unsigned)notice.data.nr > LAST_NATIVE_NUMBER,
        .number = notice.data.nr,
    };
    memcpy(call.arguments, notice.data.args, sizeof(call.arguments));
    examine(self, &notice, &call);
    Answer what = tracees_note_call(&self->tracees, (pid_t)notice.pid, &call, notice.id);
    if (filter_refuses(&call))
        what = ANSWER_REFUSE;
    if (what != ANSWER_LATER)
        filter_answer(self->tracer.descriptors[CALLS], notice.id, what);
}

static void attend_stops(SeccompTracer *self)
{
    struct signalfd_siginfo ignored; /* several stops may share one signal, so wait tells more */
    while (read(self->tracer.descriptors[STOPS], &ignored, sizeof(ignored)) < 0 && errno == EINTR) {
    }
    tracees_attend(&self->tracees);
}

static void take_listener(SeccompTracer *self)
{
    int *descriptor = &self->tracer.descriptors[CALLS];
    int refusal = 0;
    int listener;
    ssize_t size = channel_receive(*descriptor, &refusal, sizeof(refusal), &listener, 1);
    fd_replace(descriptor, listener);
    self->awaits_listener = false;
    if (listener >= 0)
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    else if (size) /* or else the command was never started */
        add_gap(self, refusal == EBUSY ? GAP_NESTED_LISTENER : GAP_TRACER_DIED, 1);
    if (refusal == EBUSY)
        self->tracer.watch->builder.trace->reason =
            "not traced: another seccomp listener was there first";
}

static void drain(Tracer *tracer, const struct pollfd polled[OBSERVER_DESCRIPTORS])
{
    SeccompTracer *self = (SeccompTracer *)tracer;
    short events = polled[CALLS].revents;
    if (events && self->awaits_listener)
        take_listener(self);
    else if (events & POLLIN)
        attend_call(self);
    else if (events & POLLHUP)
        fd_close(&tracer->descriptors[CALLS]); /* the last filtered process has gone */
    if (polled[STOPS].revents)
        attend_stops(self);
}

static int watch_init(Tracer *tracer, pid_t init, Error *error)
{
    (void)error;
    ((SeccompTracer *)tracer)->init = init;
    fd_close(&tracer->inherited);
    return 0;
}

static sigset_t only_sigchld(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    return set;
}

static int take_view(Tracer *tracer, Error *error)
{
    SeccompTracer *self = (SeccompTracer *)tracer;
    sigset_t sigchld = only_sigchld();
    sigset_t before;
    tracer->descriptors[STOPS] = signalfd(-1, &sigchld, SFD_CLOEXEC | SFD_NONBLOCK);
    if (tracer->descriptors[STOPS] < 0)
        return error_errno(error, "cannot prepare the seccomp tracer");
    sigprocmask(SIG_BLOCK, &sigchld, &before);
    self->blocked_sigchld = !sigismember(&before, SIGCHLD);
    return examiner_start(&self->examiner, &self->arena, tracer->watch, self->init, error);
}

static int enter(Tracer *tracer, Error *error)
{
    return filter_install(&((SeccompTracer *)tracer)->filter, tracer->inherited, error);
}

static void finish(Tracer *tracer)
{
    SeccompTracer *self = (SeccompTracer *)tracer;
    /* A command that ran unfiltered may have ended before its message was read. */
    if (self->awaits_listener)
        take_listener(self);
    if (self->suspect_calls > 0)
        add_gap(self, GAP_INTERRUPTED_CALL, self->suspect_calls);
}

static void close_tracer(Tracer *tracer)
{
    SeccompTracer *self = (SeccompTracer *)tracer;
    tracees_close(&self->tracees);
    examiner_close(&self->examiner);
    arena_release(&self->arena);
    fd_close(&tracer->descriptors[CALLS]);
    fd_close(&tracer->descriptors[STOPS]);
    fd_close(&tracer->inherited);
    sigset_t sigchld = only_sigchld();
    if (self->blocked_sigchld)
        sigprocmask(SIG_UNBLOCK, &sigchld, NULL);
    self->blocked_sigchld = false;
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
    if (watch->options.shares_processes)
        return error_set_null(error, ENOTSUP,
                              "seccomp would break the processes that outlive the command");
    SeccompTracer *self = ARENA_NEW(watch->arena, SeccompTracer);
    if (filter_build(watch->arena, &self->filter, error) < 0)
        return NULL;
    int channel[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) < 0)
        return error_errno_null(error, "cannot prepare the seccomp tracer");
    self->tracer =
        (Tracer){&steps, watch, .descriptors = {channel[0], -1}, .inherited = channel[1]};
    self->arena = arena_like(watch->arena);
    self->awaits_listener = true;
    self->tracees = (Tracees){
        .arena = &self->arena,
        .examiner = &self->examiner,
        .listener = &self->tracer.descriptors[CALLS],
    };
    return &self->tracer;
}
