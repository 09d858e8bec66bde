#include "spawn/sandbox.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/channel.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/program.h"
#include "proto/codec/message.h"

enum {
    STATUS_TIMED_OUT = 124,
    DEFAULT_GRACE_MILLIS = 15000,
};

/* The places in the array that is polled. */
enum {
    CONTROL,
    SIGNALS,
    PARENT,
    TRACER,
    OUTPUT = TRACER + OBSERVER_DESCRIPTORS,
    WATCHED = OUTPUT + RELAY_STREAMS
};

int sandbox_catch_signals(Sandbox *sandbox, Error *error)
{
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGTERM);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGQUIT);
    /* Under nohup, a hang-up is meant to change nothing. */
    struct sigaction current;
    if (sigaction(SIGHUP, NULL, &current) < 0 || current.sa_handler != SIG_IGN)
        sigaddset(&caught, SIGHUP);
    if ((sandbox->signals = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        return error_errno(error, "watch for signals");
    sigprocmask(SIG_BLOCK, &caught, &sandbox->mask_before);
    return 0;
}

/* This fails only if init is gone, which the next message from it will show. */
static void give_order(const Sandbox *sandbox, ControlKind kind, int number)
{
    ControlMessage order = {.kind = kind, .number = number};
    /* An order that cannot be given must not leave init waiting for it. */
    if (channel_send(sandbox->control, &order, sizeof(order), NULL, 0) < 0)
        shutdown(sandbox->control, SHUT_RDWR);
}

/* The next message. A failure in the sandbox, or init's death, is an error. */
static int hear(const Sandbox *sandbox, ControlMessage *message, int *fd, Error *error)
{
    message->kind = MESSAGE_FAILED;
    ssize_t length = channel_receive(sandbox->control, message, sizeof(*message), fd, fd ? 1 : 0);
    if (length < 0 && errno != ECONNRESET)
        return error_errno(error, "hear from the sandbox");
    if (length != sizeof(*message))
        return error_set(error, ECHILD, "the sandbox's init process died");
    if (message->kind != MESSAGE_FAILED && message->kind != MESSAGE_FOREST_FAILED)
        return 0;
    *error = message->error;
    return -1;
}

static unsigned long namespaces_of(const Launch *launch)
{
    const Confinement *confinement = launch->confinement;
    if (!launch_has_namespaces(launch))
        return 0;
    return CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWIPC |
           (confinement->share_processes ? 0 : CLONE_NEWPID) |
           (launch_host_name(launch) ? CLONE_NEWUTS : 0);
}

static int start_init(Sandbox *sandbox, Error *error)
{
    const Launch *launch = &sandbox->launch;
    if (!launch_has_pid_namespace(launch) && !launch->confinement->share_processes) {
        if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
            return error_errno(error, "become a subreaper");
        sandbox->adopts = true;
        sandbox->earlier_children = descendants_children(launch->arena);
    }
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(error, "make a socket for the sandbox");
    sandbox->control = ends[0];
    SCOPED_FD int theirs = ends[1];

    /* Like fork. Not clone3, which container runtimes refuse since they cannot see its flags. */
    unsigned long namespaces = namespaces_of(launch);
    sandbox->init = syscall(SYS_clone, namespaces | SIGCHLD, NULL, NULL, NULL, NULL);
    if (sandbox->init == 0) {
        fd_close(&sandbox->control);
        init_main(launch, theirs);
    }
    if (sandbox->init > 0)
        return 0;
    error_errno(error, "start the sandbox");
    return namespaces ? refusal_of_namespaces(launch->arena, error) : -1;
}

static int join_cgroups(const Launch *launch, pid_t init, Error *error)
{
    const char *pid = arena_printf(launch->arena, "%d", init);
    FOR_EACH_OF (const char *group, launch->confinement, cgroups) {
        SCOPED_FD int fd =
            open(path_join(launch->arena, group, "cgroup.procs"), O_WRONLY | O_CLOEXEC);
        if (fd < 0 || fd_write_all(fd, pid, strlen(pid)) < 0)
            return error_errno(error, "join the control group %s", group);
    }
    return 0;
}

static int make_once(Sandbox *sandbox, Error *error)
{
    const Launch *launch = &sandbox->launch;
    if (start_init(sandbox, error) < 0)
        return -1;
    if (launch->identity.maps_everyone) {
        if (identity_map_everyone(launch->arena, sandbox->init, error) < 0)
            return -1;
        give_order(sandbox, MESSAGE_MAPPED, 0);
    }
    /* This overlaps with init's work. If both fail, init's failure is the nearer to the cause. */
    Error unwatched;
    int watched = observer_watch(launch->observer, sandbox->init, &unwatched);
    ControlMessage message;
    if (hear(sandbox, &message, &sandbox->root, error) < 0)
        return message.kind == MESSAGE_FOREST_FAILED ? SANDBOX_NEEDS_PLAIN_FOREST : -1;
    if (watched < 0) {
        *error = unwatched;
        return -1;
    }
    if (join_cgroups(launch, sandbox->init, error) < 0)
        return -1;
    const char *own_folder = launch->forest ? launch->directory : NULL;
    return observer_view(launch->observer, sandbox->root, launch->descriptors, own_folder, error);
}

/* Init inherits what its tracer needs, so another tracer takes another init. */
int sandbox_make(Sandbox *sandbox, Error *error)
{
    int result;
    while ((result = make_once(sandbox, error)) < 0 &&
           observer_fall_back(sandbox->launch.observer, error) == 0)
        sandbox_reap(sandbox);
    return result;
}

static int64_t deadline_after(uint64_t millis)
{
    return clock_micros() + (int64_t)MIN(millis, INT64_MAX / 2000) * 1000;
}

/* The first request is passed on and starts the grace period. A second one kills. */
static void ask_to_stop(Sandbox *sandbox, int number)
{
    int64_t grace_millis = sandbox->launch.options.grace_millis ?: DEFAULT_GRACE_MILLIS;
    bool no_grace = grace_millis < 0 && number == SIGTERM;
    number = sandbox->asked_to_stop || no_grace ? SIGKILL : number;
    give_order(sandbox, MESSAGE_SIGNAL, number);
    sandbox->asked_to_stop = true;
    if (number == SIGKILL)
        sandbox->deadline = 0;
    else if (grace_millis >= 0)
        sandbox->deadline = deadline_after(grace_millis);
}

static void take_signal(Sandbox *sandbox)
{
    struct signalfd_siginfo info;
    if (read(sandbox->signals, &info, sizeof(info)) != sizeof(info))
        return;
    /* What the terminal sent to our process group has reached the command already. */
    if (sandbox->launch.session == SESSION_CALLERS && info.ssi_code == SI_KERNEL &&
        info.ssi_signo != SIGHUP)
        return;
    bool as_term = info.ssi_signo == SIGINT && sandbox->launch.options.interrupt_as_term;
    ask_to_stop(sandbox, as_term ? SIGTERM : (int)info.ssi_signo);
}

/* Acts on a deadline that has passed, and returns how long poll may wait. */
static int keep_time(Sandbox *sandbox)
{
    if (sandbox->deadline && clock_micros() >= sandbox->deadline) {
        sandbox->timed_out |= !sandbox->asked_to_stop;
        ask_to_stop(sandbox, SIGTERM);
    }
    if (!sandbox->deadline)
        return -1;
    int64_t millis = (sandbox->deadline - clock_micros()) / 1000 + 1;
    return MAX(0, MIN(millis, INT_MAX));
}

static Usage *usage_of(Arena *arena, const struct rusage *used)
{
    Usage *usage = message_new(arena, &usage__descriptor);
    usage->user_micros = used->ru_utime.tv_sec * 1000000 + used->ru_utime.tv_usec;
    usage->system_micros = used->ru_stime.tv_sec * 1000000 + used->ru_stime.tv_usec;
    usage->max_resident_kib = used->ru_maxrss;
    usage->minor_faults = used->ru_minflt;
    usage->major_faults = used->ru_majflt;
    usage->blocks_read = used->ru_inblock;
    usage->blocks_written = used->ru_oublock;
    usage->voluntary_switches = used->ru_nvcsw;
    usage->involuntary_switches = used->ru_nivcsw;
    return usage;
}

static void note(const Sandbox *sandbox, const ControlMessage *message, Outcome *outcome)
{
    Arena *arena = sandbox->launch.arena;
    if (message->kind == MESSAGE_NOT_STARTED) {
        outcome->ending = OUTCOME__ENDING__NOT_STARTED;
        outcome->failure = arena_string(arena, message->error.message);
        return;
    }
    if (message->kind == MESSAGE_OUTLIVED) {
        observer_note_leftovers(sandbox->launch.observer);
        give_order(sandbox, MESSAGE_SIGNAL, SIGKILL);
        return;
    }
    outcome->usage = usage_of(arena, &message->usage);
    outcome->exit_code = outcome->command_exit_code = program_exit_code(message->number);
    if (sandbox->timed_out) {
        outcome->ending = OUTCOME__ENDING__TIMED_OUT;
        outcome->exit_code = STATUS_TIMED_OUT;
    } else if (WIFSIGNALED(message->number)) {
        outcome->ending = OUTCOME__ENDING__SIGNALLED;
    }
}

static int attend(Sandbox *sandbox, Outcome *outcome, Error *error)
{
    Observer *observer = sandbox->launch.observer;
    struct pollfd watched[WATCHED] = {
        [CONTROL] = {.fd = sandbox->control, .events = POLLIN},
        [SIGNALS] = {.fd = sandbox->signals, .events = POLLIN},
        [PARENT] = {.fd = sandbox->parent, .events = POLLIN},
    };
    relay_hand_over(sandbox->relay);
    give_order(sandbox, MESSAGE_START, 0);
    if (sandbox->launch.timeout_millis)
        sandbox->deadline = deadline_after(sandbox->launch.timeout_millis);

    for (ControlMessage message = {0}; message.kind != MESSAGE_ENDED;) {
        observer_describe(observer, &watched[TRACER]);
        relay_describe(sandbox->relay, &watched[OUTPUT]);
        if (poll(watched, WATCHED, keep_time(sandbox)) < 0) {
            if (errno == EINTR)
                continue;
            return error_errno(error, "wait for the command");
        }
        observer_drain(observer, &watched[TRACER]);
        relay_pump(sandbox->relay, &watched[OUTPUT]);
        if (watched[SIGNALS].revents)
            take_signal(sandbox);
        if (watched[PARENT].revents) {
            watched[PARENT].fd = -1;
            ask_to_stop(sandbox, SIGKILL);
        }
        if (watched[CONTROL].revents) {
            if (hear(sandbox, &message, NULL, error) < 0)
                return -1;
            note(sandbox, &message, outcome);
        }
    }
    return 0;
}

Trace *sandbox_attend(Sandbox *sandbox, Outcome *outcome, Error *error)
{
    int result = attend(sandbox, outcome, error);
    if (sandbox->launch.session == SESSION_FOREGROUND)
        terminal_take_foreground(sandbox->launch.descriptors[0]);
    if (result < 0)
        return NULL;
    Trace *trace = observer_finish(sandbox->launch.observer);
    sandbox_dismiss(sandbox);
    return trace;
}

void sandbox_dismiss(Sandbox *sandbox)
{
    fd_close(&sandbox->root);
    fd_close(&sandbox->control);
}

void sandbox_reap(Sandbox *sandbox)
{
    sandbox_dismiss(sandbox);
    int status = 0;
    if (sandbox->init > 0)
        TEMP_FAILURE_RETRY(waitpid(sandbox->init, &status, 0));
    sandbox->init = -1;
    if (!sandbox->adopts)
        return;
    if (WIFSIGNALED(status))
        descendants_end(sandbox->launch.arena, sandbox->earlier_children);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    sandbox->adopts = false;
}

void sandbox_close(Sandbox *sandbox)
{
    relay_close(sandbox->relay);
    fd_close(&sandbox->parent);
    if (sandbox->signals >= 0)
        sigprocmask(SIG_SETMASK, &sandbox->mask_before, NULL);
    fd_close(&sandbox->signals);
}
