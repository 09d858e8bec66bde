#include "bpf/seccomp/signals.h"

#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "bpf/seccomp/filter.h"

enum {
    FIRST_QUEUED_SIGNAL = 32 /* the kernel's SIGRTMIN; lower ones merge while they are pending */
};

typedef enum {
    DISPOSITION_CAUGHT,
    DISPOSITION_IGNORED,
    DISPOSITION_STOPS_OR_KILLS,
} Disposition;

static uint64_t bit_of(int signal)
{
    return 1ull << (signal - 1);
}

static Disposition disposition_of(const SignalStop *stop, int signal)
{
    SCOPED_ARENA Arena scratch = arena_like(stop->examiner->arena);
    const char *status = proc_read(&scratch, stop->thread, "status");
    uint64_t bit = bit_of(signal);
    if (proc_status_bits(&scratch, status, "SigCgt") & bit)
        return DISPOSITION_CAUGHT;
    bool ignored_by_default =
        signal == SIGCHLD || signal == SIGCONT || signal == SIGURG || signal == SIGWINCH;
    if (ignored_by_default || proc_status_bits(&scratch, status, "SigIgn") & bit)
        return DISPOSITION_IGNORED;
    return DISPOSITION_STOPS_OR_KILLS;
}

/*
 * SIGCONT discards a stop signal that has not been delivered. After Ctrl-Z, Spinney is stopped
 * along with the thread, and hears of that signal only once both have been continued.
 */
static bool is_overtaken_stop(const SignalStop *stop, int signal)
{
    if (signal != SIGTSTP && signal != SIGTTIN && signal != SIGTTOU)
        return false;
    SCOPED_ARENA Arena scratch = arena_like(stop->examiner->arena);
    const char *status = proc_read(&scratch, stop->thread, "status");
    return proc_status_bits(&scratch, status, "ShdPnd") & bit_of(SIGCONT);
}

/* False if there is no room. */
static bool postpone(SignalState *state, pid_t thread, int signal)
{
    for (size_t i = state->raised_count; i < state->postponed_count; i++)
        if (state->postponed[i].si_signo == signal && signal < FIRST_QUEUED_SIGNAL)
            return true;
    if (state->postponed_count == SIGNALS_MOST_POSTPONED ||
        ptrace(PTRACE_GETSIGINFO, thread, NULL, &state->postponed[state->postponed_count]) < 0)
        return false;
    state->postponed_count++;
    return true;
}

void signals_raise_postponed(SignalState *state, pid_t thread)
{
    state->call_was_tried = state->raised_count < state->postponed_count;
    /* A tracee's number cannot be reused before its tracer has reaped it, so tkill is safe. */
    while (state->raised_count < state->postponed_count)
        syscall(SYS_tkill, thread, state->postponed[state->raised_count++].si_signo);
}

/* A signal that was sent again arrives as Spinney's. This gives it back its true sender. */
static void restore_sender(SignalState *state, pid_t thread, int signal)
{
    for (size_t i = 0; i < state->raised_count; i++) {
        siginfo_t *original = &state->postponed[i];
        if (original->si_signo != signal)
            continue;
        ptrace(PTRACE_SETSIGINFO, thread, NULL, original); /* fails only if it was killed */
        state->raised_count--;
        state->postponed_count--;
        memmove(original, original + 1, (state->postponed_count - i) * sizeof(*original));
        return;
    }
}

/* Returns the signal to deliver now. */
static int save_held_call(SignalState *state, const SignalStop *stop, Registers *registers,
                          int signal)
{
    const RawCall *call = &registers->call;
    bool must_be_attempted = !REGISTERS_CAN_CHANGE_CALL || call->foreign ||
                             examiner_may_block(stop->examiner, stop->thread, call);
    if (must_be_attempted && !stop->last_stop) {
        /* Without a handler the kernel restarts the call by itself. */
        if (disposition_of(stop, signal) != DISPOSITION_CAUGHT)
            return signal;
        if (postpone(state, stop->thread, signal))
            return 0;
    }
    registers->result = -ERESTARTNOINTR;
    registers_write(stop->thread, registers);
    return signal;
}

static bool is_short_write(const Registers *registers, int signal)
{
    const RawCall *call = &registers->call;
    /* A write that cannot go on raises these two itself. */
    if (call->foreign || signal == SIGPIPE || signal == SIGXFSZ)
        return false;
    return (call->number == SYS_write || call->number == SYS_sendto) && registers->result > 0 &&
           (uint64_t)registers->result < call->arguments[2];
}

/* close has freed its descriptor even if it fails, so it must not be made twice. */
static bool is_failed_wait(const Registers *registers)
{
    return registers->result == -EINTR && registers->call.number != SYS_close;
}

/* A cut writev, sendmsg or recv(MSG_WAITALL) stays cut, since its buffers may be several. */
static void undo_ignored_signal(SignalState *state, const SignalStop *stop, Registers *registers,
                                int signal)
{
    bool short_write = is_short_write(registers, signal) && !stop->last_stop;
    if ((!short_write && !is_failed_wait(registers)) ||
        disposition_of(stop, signal) != DISPOSITION_IGNORED)
        return;
    if (short_write) {
        state->write_stage = WRITE_REWOUND;
        state->short_write = *registers;
        registers->call.arguments[1] += registers->result;
        registers->call.arguments[2] -= registers->result;
    }
    registers->result = -ERESTARTNOHAND;
    registers_write(stop->thread, registers);
}

void signals_follow_write(SignalState *state, pid_t thread, bool at_call)
{
    if (state->write_stage == WRITE_IDLE)
        return;
    if (at_call && state->write_stage == WRITE_REWOUND) {
        state->write_stage = WRITE_ENTERED;
        return;
    }
    Registers rest;
    if (at_call && registers_read(thread, &rest) == 0 && rest.result > 0)
        state->short_write.result += rest.result;
    registers_write(thread, &state->short_write);
    state->write_stage = WRITE_IDLE;
}

SignalDecision signals_decide(SignalState *state, const SignalStop *stop, int signal)
{
    SignalDecision decision = {.signal = signal};
    restore_sender(state, stop->thread, signal);
    if (is_overtaken_stop(stop, signal))
        return (SignalDecision){.signal = 0};
    if (state->call_was_tried) {
        /* Other signals may come first. The attempt is over once a handler runs. */
        state->call_was_tried = disposition_of(stop, signal) != DISPOSITION_CAUGHT;
        return decision;
    }
    Registers registers;
    if (registers_read(stop->thread, &registers) < 0 || registers.call.number < 0)
        return decision;
    if (registers.result == -ERESTARTSYS && filter_holds(&registers.call)) {
        decision.signal = save_held_call(state, stop, &registers, signal);
        decision.call_saved = true;
    } else if (REGISTERS_CAN_CHANGE_CALL) {
        undo_ignored_signal(state, stop, &registers, signal);
    }
    return decision;
}
