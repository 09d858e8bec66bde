#include "spawn/supervisor.h"

#include <limits.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/program.h"
#include "proto/codec/message.h"

enum {
    STATUS_TIMED_OUT = 124
};
enum {
    CONTROL,
    SIGNALS,
    PARENT,
    TRACER,
    OUTPUT = TRACER + OBSERVER_DESCRIPTORS,
    WATCHED = OUTPUT + RELAY_STREAMS
};

int supervisor_catch_signals(sigset_t *before, Error *error)
{
    static const int passed_on[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT};
    sigset_t caught;
    sigemptyset(&caught);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
        struct sigaction current;
        /* Under nohup, a hang-up is meant to change nothing. */
        if (passed_on[i] != SIGHUP || sigaction(SIGHUP, NULL, &current) < 0 ||
            current.sa_handler != SIG_IGN)
            sigaddset(&caught, passed_on[i]);
    }
    int fd = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        return error_errno(error, "watch for signals");
    sigprocmask(SIG_BLOCK, &caught, before);
    return fd;
}

static int64_t deadline_after(uint64_t millis)
{
    return clock_micros() + (int64_t)MIN(millis, INT64_MAX / 2000) * 1000;
}

/* The first request is passed on and starts the grace period. A second one kills. */
static void ask_to_stop(Supervision *supervision, int number)
{
    bool no_grace = supervision->grace_millis < 0 && number == SIGTERM;
    number = supervision->asked_to_stop || no_grace ? SIGKILL : number;
    sandbox_order(supervision->sandbox, MESSAGE_SIGNAL, number);
    supervision->asked_to_stop = true;
    if (number == SIGKILL)
        supervision->deadline = 0;
    else if (supervision->grace_millis >= 0)
        supervision->deadline = deadline_after(supervision->grace_millis);
}

static void take_signal(Supervision *supervision)
{
    struct signalfd_siginfo info;
    if (read(supervision->signals, &info, sizeof(info)) != sizeof(info))
        return;
    /* What the terminal sent to our process group has reached the command already. */
    if (supervision->launch->session == SESSION_CALLERS && info.ssi_code == SI_KERNEL &&
        info.ssi_signo != SIGHUP)
        return;
    bool as_term = info.ssi_signo == SIGINT && supervision->interrupt_as_term;
    ask_to_stop(supervision, as_term ? SIGTERM : (int)info.ssi_signo);
}

/* Acts on a deadline that has passed, and returns how long poll may wait. */
static int keep_time(Supervision *supervision)
{
    if (supervision->deadline && clock_micros() >= supervision->deadline) {
        supervision->timed_out |= !supervision->asked_to_stop;
        ask_to_stop(supervision, SIGTERM);
    }
    if (!supervision->deadline)
        return -1;
    int64_t millis = (supervision->deadline - clock_micros()) / 1000 + 1;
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

static void note(const Supervision *supervision, const ControlMessage *message, Outcome *outcome)
{
    Arena *arena = supervision->launch->arena;
    if (message->kind == MESSAGE_NOT_STARTED) {
        outcome->ending = OUTCOME__ENDING__NOT_STARTED;
        outcome->failure = arena_string(arena, message->error.message);
        return;
    }
    if (message->kind == MESSAGE_OUTLIVED) {
        observer_note_leftovers(supervision->launch->observer);
        sandbox_order(supervision->sandbox, MESSAGE_SIGNAL, SIGKILL);
        return;
    }
    outcome->usage = usage_of(arena, &message->usage);
    outcome->exit_code = outcome->command_exit_code = program_exit_code(message->number);
    if (supervision->timed_out) {
        outcome->ending = OUTCOME__ENDING__TIMED_OUT;
        outcome->exit_code = STATUS_TIMED_OUT;
    } else if (WIFSIGNALED(message->number)) {
        outcome->ending = OUTCOME__ENDING__SIGNALLED;
    }
}

int supervisor_attend(Supervision *supervision, Outcome *outcome, Error *error)
{
    Observer *observer = supervision->launch->observer;
    struct pollfd watched[WATCHED] = {
        [CONTROL] = {.fd = supervision->sandbox->control, .events = POLLIN},
        [SIGNALS] = {.fd = supervision->signals, .events = POLLIN},
        [PARENT] = {.fd = supervision->parent, .events = POLLIN},
    };
    relay_hand_over(supervision->relay);
    sandbox_order(supervision->sandbox, MESSAGE_START, 0);
    if (supervision->timeout_millis)
        supervision->deadline = deadline_after(supervision->timeout_millis);

    for (ControlMessage message = {0}; message.kind != MESSAGE_ENDED;) {
        observer_describe(observer, &watched[TRACER]);
        relay_describe(supervision->relay, &watched[OUTPUT]);
        if (poll(watched, WATCHED, keep_time(supervision)) < 0) {
            if (errno == EINTR)
                continue;
            return error_errno(error, "wait for the command");
        }
        observer_drain(observer, &watched[TRACER]);
        relay_pump(supervision->relay, &watched[OUTPUT]);
        if (watched[SIGNALS].revents)
            take_signal(supervision);
        if (watched[PARENT].revents) {
            watched[PARENT].fd = -1;
            ask_to_stop(supervision, SIGKILL);
        }
        if (watched[CONTROL].revents) {
            if (sandbox_listen(supervision->sandbox, &message, NULL, error) < 0)
                return -1;
            note(supervision, &message, outcome);
        }
    }
    return 0;
}
