/* Sees a command through, from its start to the end of its last process. */
#include "spawn/sandbox.h"

#include <limits.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/program.h"
#include "proto/codec/message.h"

enum {
    STATUS_TIMED_OUT = 124,
    DEFAULT_GRACE_MILLIS = 15000,
};

enum {
    CONTROL,
    SIGNALS,
    PARENT,
    TRACER,
    OUTPUT = TRACER + OBSERVER_DESCRIPTORS,
    WATCHED = OUTPUT + RELAY_STREAMS
};

int supervisor_catch_signals(Sandbox *sandbox, Error *error)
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

void supervisor_close(Sandbox *sandbox)
{
    relay_close(sandbox->relay);
    fd_close(&sandbox->parent);
    if (sandbox->signals >= 0)
        sigprocmask(SIG_SETMASK, &sandbox->mask_before, NULL);
    fd_close(&sandbox->signals);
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
    sandbox_order(sandbox, MESSAGE_SIGNAL, number);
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
        sandbox_order(sandbox, MESSAGE_SIGNAL, SIGKILL);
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
    sandbox_order(sandbox, MESSAGE_START, 0);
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
            if (sandbox_listen(sandbox, &message, NULL, error) < 0)
                return -1;
            note(sandbox, &message, outcome);
        }
    }
    return 0;
}

Trace *supervisor_attend(Sandbox *sandbox, Outcome *outcome, Error *error)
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
