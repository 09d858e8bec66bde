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
#include "bpf/seccomp/tracees.h"

/* Since Linux 6.6: the two sides hand one processor back and forth, which is much faster. */
#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

/* The places in Observer.descriptors. */
enum {
    CALLS, /* first the socket by which the listener comes, and then the listener */
    STOPS, /* a signalfd for SIGCHLD */
};

typedef struct {
    Arena arena;
    Filter filter;
    bool awaits_listener;
    bool blocked_sigchld;
    Examiner examiner;
    Tracees tracees;

    uint64_t next_notification; /* its id, or 0 before the first */
    uint64_t saved_before;      /* Tracees.calls_saved at the last notification */
    int64_t suspect_calls;      /* see count_withdrawn */
} SeccompTracer;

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

static void attend_call(Observer *observer, SeccompTracer *self)
{
    int listener = observer->descriptors[CALLS];
    struct seccomp_notif notice = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0)
        return; /* a signal took the call back; if it is made again, it is held again */
    count_withdrawn(self, notice.id);

    pid_t thread = (pid_t)notice.pid;
    RawCall call = {
        .foreign = notice.data.arch != seccomp_arch_native() ||
                   (unsigned)notice.data.nr > LAST_NATIVE_NUMBER,
        .number = notice.data.nr,
    };
    memcpy(call.arguments, notice.data.args, sizeof(call.arguments));
    bool awaited = examiner_needs_result(&self->examiner, thread, &call) &&
                   tracees_await_result(&self->tracees, thread, &call);
    if (!awaited && !examiner_add(&self->examiner, thread, &call) &&
        ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &notice.id) == 0)
        observer_gap(observer, GAP_UNREADABLE);
    Answer what = tracees_note_call(&self->tracees, thread, &call, notice.id);
    if (filter_refuses(&call))
        what = ANSWER_REFUSE;
    if (what != ANSWER_LATER)
        filter_answer(listener, notice.id, what);
}

static void take_listener(Observer *observer, SeccompTracer *self)
{
    int *descriptor = &observer->descriptors[CALLS];
    int refusal = 0, listener;
    ssize_t size = channel_receive(*descriptor, &refusal, sizeof(refusal), &listener, 1);
    fd_replace(descriptor, listener);
    self->awaits_listener = false;
    if (listener >= 0)
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    else if (size) /* or else the command was never started */
        observer_gap(observer, refusal == EBUSY ? GAP_NESTED_LISTENER : GAP_TRACER_DIED);
    if (refusal == EBUSY)
        observer->builder.trace->reason = "not traced: another seccomp listener was there first";
}

static void drain(Observer *observer, const struct pollfd polled[OBSERVER_DESCRIPTORS])
{
    SeccompTracer *self = observer->tracer;
    short events = polled[CALLS].revents;
    if (events && self->awaits_listener)
        take_listener(observer, self);
    else if (events & POLLIN)
        attend_call(observer, self);
    else if (events & POLLHUP)
        fd_close(&observer->descriptors[CALLS]); /* the last filtered process has gone */
    if (polled[STOPS].revents) {
        struct signalfd_siginfo ignored; /* several stops may share a signal, so wait tells more */
        TEMP_FAILURE_RETRY(read(observer->descriptors[STOPS], &ignored, sizeof(ignored)));
        tracees_attend(&self->tracees);
    }
}

static sigset_t only_sigchld(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    return set;
}

static int take_view(Observer *observer, Error *error)
{
    SeccompTracer *self = observer->tracer;
    sigset_t sigchld = only_sigchld(), before;
    observer->descriptors[STOPS] = signalfd(-1, &sigchld, SFD_CLOEXEC | SFD_NONBLOCK);
    if (observer->descriptors[STOPS] < 0)
        return error_errno(error, "cannot prepare the seccomp tracer");
    sigprocmask(SIG_BLOCK, &sigchld, &before);
    self->blocked_sigchld = !sigismember(&before, SIGCHLD);
    return examiner_start(&self->examiner, &self->arena, observer, error);
}

static int enter(Observer *observer, Error *error)
{
    const SeccompTracer *self = observer->tracer;
    return filter_install(&self->filter, observer->inherited, error);
}

static void finish(Observer *observer)
{
    SeccompTracer *self = observer->tracer;
    /* A command that ran unfiltered may have ended before its message was read. */
    if (self->awaits_listener)
        take_listener(observer, self);
    if (self->suspect_calls > 0)
        builder_gap(&observer->builder, GAP_INTERRUPTED_CALL, self->suspect_calls);
}

static void close_tracer(Observer *observer)
{
    SeccompTracer *self = observer->tracer;
    tracees_close(&self->tracees);
    examiner_close(&self->examiner);
    arena_release(&self->arena);
    sigset_t sigchld = only_sigchld();
    if (self->blocked_sigchld)
        sigprocmask(SIG_UNBLOCK, &sigchld, NULL);
}

static const TracerSteps steps = {
    .name = "seccomp",
    .view = take_view,
    .enter = enter,
    .drain = drain,
    .finish = finish,
    .close = close_tracer,
};

int tracer_from_seccomp(Observer *observer, Error *error)
{
    if (observer->options.shares_processes)
        return error_set(error, ENOTSUP,
                         "seccomp would break the processes that outlive the command");
    SeccompTracer *self = ARENA_NEW(observer->arena, SeccompTracer);
    if (filter_build(observer->arena, &self->filter, error) < 0)
        return -1;
    int channel[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) < 0)
        return error_errno(error, "cannot prepare the seccomp tracer");
    self->arena = arena_like(observer->arena);
    self->awaits_listener = true;
    self->tracees =
        (Tracees){&self->arena, &self->examiner, .listener = &observer->descriptors[CALLS]};
    observer->steps = &steps;
    observer->tracer = self;
    observer->descriptors[CALLS] = channel[0];
    observer->inherited = channel[1];
    return 0;
}
