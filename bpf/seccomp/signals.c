/*
 * Decides what becomes of each signal of an attached thread, so that the thread sees what it would
 * see if nobody were watching. Two things need putting right.
 *
 * The kernel lets a signal interrupt a call that is waiting for a seccomp listener, and the call
 * then fails with EINTR. If it is one that never blocks, it is restarted after the handler. If it
 * may block, such as connect, the signal is postponed until the restarted call is on its way into
 * the kernel, which then fails it only if it really has to wait.
 *
 * A traced thread is woken even by signals that it ignores, such as SIGCHLD. A wait that such a
 * signal failed is restarted, and a write that it cut short is completed.
 *
 * A guarded process can still notice this much. When it is stopped, /proc shows its state as "t"
 * and not "T", and without namespaces its TracerPid is not 0. An ignored signal starts the timeout
 * of epoll_wait or sigtimedwait afresh, and can make a blocked writev, sendmsg or recv(MSG_WAITALL)
 * return after part of its data. No signal interrupts an open that waits for a lease or a serial
 * line.
 */
#include "bpf/seccomp/tracees.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>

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

static Disposition disposition_of(const Tracees *tracees, const Tracee *tracee, int signal)
{
    SCOPED_ARENA Arena scratch = arena_like(tracees->arena);
    const char *status = proc_read(&scratch, tracee->id, "status");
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
static bool is_overtaken_stop(const Tracees *tracees, const Tracee *tracee, int signal)
{
    if (signal != SIGTSTP && signal != SIGTTIN && signal != SIGTTOU)
        return false;
    SCOPED_ARENA Arena scratch = arena_like(tracees->arena);
    const char *status = proc_read(&scratch, tracee->id, "status");
    return proc_status_bits(&scratch, status, "ShdPnd") & bit_of(SIGCONT);
}

/* False if there is no room. */
static bool postpone(Tracee *tracee, int signal)
{
    for (size_t i = tracee->raised_count; i < tracee->postponed_count; i++)
        if (tracee->postponed[i].si_signo == signal && signal < FIRST_QUEUED_SIGNAL)
            return true;
    siginfo_t *next = tracee->postponed + tracee->postponed_count;
    if (tracee->postponed_count == SIGNALS_MOST_POSTPONED ||
        ptrace(PTRACE_GETSIGINFO, tracee->id, NULL, next) < 0)
        return false;
    tracee->postponed_count++;
    return true;
}

void signals_raise_postponed(Tracee *tracee)
{
    tracee->call_was_tried = tracee->raised_count < tracee->postponed_count;
    /* A tracee's number cannot be reused before its tracer has reaped it, so tkill is safe. */
    while (tracee->raised_count < tracee->postponed_count)
        syscall(SYS_tkill, tracee->id, tracee->postponed[tracee->raised_count++].si_signo);
}

/* A signal that was sent again arrives as Spinney's. This gives it back its true sender. */
static void restore_sender(Tracee *tracee, int signal)
{
    for (size_t i = 0; i < tracee->raised_count; i++) {
        siginfo_t *original = &tracee->postponed[i];
        if (original->si_signo != signal)
            continue;
        ptrace(PTRACE_SETSIGINFO, tracee->id, NULL, original); /* fails only if it was killed */
        tracee->raised_count--;
        tracee->postponed_count--;
        memmove(original, original + 1, (tracee->postponed_count - i) * sizeof(*original));
        return;
    }
}

/* Returns the signal to deliver now. */
static int save_held_call(Tracees *tracees, Tracee *tracee, Registers *registers, int signal)
{
    const RawCall *call = &registers->call;
    bool must_be_attempted = !REGISTERS_CAN_CHANGE_CALL || call->foreign ||
                             examiner_may_block(tracees->examiner, tracee->id, call);
    if (must_be_attempted && tracee->guarded) {
        /* Without a handler the kernel restarts the call by itself. */
        if (disposition_of(tracees, tracee, signal) != DISPOSITION_CAUGHT)
            return signal;
        if (postpone(tracee, signal))
            return 0;
    }
    registers->result = -ERESTARTNOINTR;
    registers_write(tracee->id, registers);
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
static void undo_ignored_signal(Tracees *tracees, Tracee *tracee, Registers *registers, int signal)
{
    bool short_write = is_short_write(registers, signal) && tracee->guarded;
    if ((!short_write && !is_failed_wait(registers)) ||
        disposition_of(tracees, tracee, signal) != DISPOSITION_IGNORED)
        return;
    if (short_write) {
        tracee->write_stage = WRITE_REWOUND;
        tracee->short_write = *registers;
        registers->call.arguments[1] += registers->result;
        registers->call.arguments[2] -= registers->result;
    }
    registers->result = -ERESTARTNOHAND;
    registers_write(tracee->id, registers);
}

void signals_follow_write(Tracee *tracee, bool at_call)
{
    if (tracee->write_stage == WRITE_IDLE)
        return;
    if (at_call && tracee->write_stage == WRITE_REWOUND) {
        tracee->write_stage = WRITE_ENTERED;
        return;
    }
    Registers rest;
    if (at_call && registers_read(tracee->id, &rest) == 0 && rest.result > 0)
        tracee->short_write.result += rest.result;
    registers_write(tracee->id, &tracee->short_write);
    tracee->write_stage = WRITE_IDLE;
}

int signals_decide(Tracees *tracees, Tracee *tracee, int signal)
{
    restore_sender(tracee, signal);
    if (is_overtaken_stop(tracees, tracee, signal))
        return 0;
    if (tracee->call_was_tried) {
        /* Other signals may come first. The attempt is over once a handler runs. */
        tracee->call_was_tried = disposition_of(tracees, tracee, signal) != DISPOSITION_CAUGHT;
        return signal;
    }
    Registers registers;
    if (registers_read(tracee->id, &registers) < 0 || registers.call.number < 0)
        return signal;
    if (registers.result == -ERESTARTSYS && filter_holds(&registers.call)) {
        tracees->calls_saved++;
        return save_held_call(tracees, tracee, &registers, signal);
    }
    if (REGISTERS_CAN_CHANGE_CALL)
        undo_ignored_signal(tracees, tracee, &registers, signal);
    return signal;
}
