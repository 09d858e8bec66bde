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
#pragma once

#include <signal.h>

#include "base/arena.h"
#include "bpf/seccomp/examiner.h"
#include "bpf/seccomp/registers.h"

enum {
    SIGNALS_MOST_POSTPONED = 8
};

typedef enum {
    WRITE_IDLE,
    WRITE_REWOUND, /* the registers are set for the rest of it */
    WRITE_ENTERED,
} WriteStage;

/* Of one thread. A zeroed one is ready for use. */
typedef struct {
    siginfo_t postponed[SIGNALS_MOST_POSTPONED];
    size_t postponed_count;
    size_t raised_count; /* the first so many have been sent again, and have yet to arrive */
    bool call_was_tried; /* with a signal pending, so the kernel's result stands */
    WriteStage write_stage;
    Registers short_write; /* as the thread is to find them, once the rest is written */
} SignalState;

/* What signals_decide needs to know from its caller. */
typedef struct {
    Examiner *examiner;
    pid_t thread;
    bool last_stop; /* the thread is about to be detached, so nothing can be left for later */
} SignalStop;

typedef struct {
    int signal;      /* to deliver, or 0 */
    bool call_saved; /* a held call had been interrupted, and will be made again */
} SignalDecision;

/* At a signal-delivery stop. */
SignalDecision signals_decide(SignalState *state, const SignalStop *stop, int signal);

/* Sends what was postponed. Call it before a held call is let go, and before detaching. */
void signals_raise_postponed(SignalState *state, pid_t thread);

/*
 * While `write_stage` is not idle, resume the thread with PTRACE_SYSCALL. Call this first at every
 * stop, saying whether it is the entry to a system call or the exit from one.
 */
void signals_follow_write(SignalState *state, pid_t thread, bool at_call);
