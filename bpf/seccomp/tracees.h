/*
 * The threads that the seccomp tracer has attached to with ptrace. It does not stop them at their
 * system calls, and attaches for two reasons only:
 *
 *   to guard a thread whose process has a signal handler without SA_RESTART, since such a signal
 *   would fail a held call (see signals.c). Children inherit the guard, and an exec ends it;
 *
 *   to learn the result of one call that does not block.
 *
 * A thread can have only one tracer, so Spinney lets go of any that the action wants to trace
 * itself, as gdb, strace and LeakSanitizer do. Such a thread is "exposed" from then on.
 */
#pragma once

#include <signal.h>

#include "bpf/seccomp/examiner.h"

enum {
    SIGNALS_MOST_POSTPONED = 8
};

typedef enum {
    WRITE_IDLE,
    WRITE_REWOUND, /* the registers are set for the rest of it */
    WRITE_ENTERED,
} WriteStage;

typedef struct Tracee {
    struct Tracee *next;
    pid_t id;
    bool guarded; /* if not, it is detached at its next stop, so nothing can be left for later */
    pid_t vfork_child;
    bool awaited;
    RawCall awaited_call;
    bool wanted;        /* another process is waiting to attach to it */
    uint64_t wanted_by; /* the notification of that ptrace call */

    siginfo_t postponed[SIGNALS_MOST_POSTPONED];
    size_t postponed_count;
    size_t raised_count; /* the first so many have been sent again, and have yet to arrive */
    bool call_was_tried; /* with a signal pending, so the kernel's result stands */
    WriteStage write_stage;
    Registers short_write; /* as the thread is to find them, once the rest is written */
} Tracee;

typedef struct {
    Arena *arena;
    Examiner *examiner;
    const int *listener; /* for answering a ptrace call that was kept waiting */
    Tracee *attached, *unused;
    Pids exposed;
    /* The last thread to ask to attach, until its next held call, and its number for the target. */
    pid_t debugger, debugged;
    uint64_t calls_saved; /* held calls that were interrupted, and did not fail for it */
} Tracees;

/* Takes every held call: attaches if it installs a handler, and detaches if it is a ptrace. */
Answer tracees_note_call(Tracees *tracees, pid_t thread, const RawCall *call,
                         uint64_t notification);

/* Gives a held call to the examiner once it has returned. False if it cannot be attached. */
bool tracees_await_result(Tracees *tracees, pid_t thread, const RawCall *call);

/* Deals with every thread that has stopped or ended. Call it after each SIGCHLD. */
void tracees_attend(Tracees *tracees);

/* Whether an exposed thread has lived at any time since this was last asked. */
bool tracees_were_exposed(Tracees *tracees);

/* Kills and reaps those that are still attached: until then their parents could not reap them. */
void tracees_close(Tracees *tracees);

/* At a signal-delivery stop: returns the signal to deliver, or 0. */
int signals_decide(Tracees *tracees, Tracee *tracee, int signal);

/* Sends what was postponed. Call it before a held call is let go, and before detaching. */
void signals_raise_postponed(Tracee *tracee);

/*
 * While `write_stage` is not idle, resume the thread with PTRACE_SYSCALL. Call this first at every
 * stop, saying whether it is the entry to a system call or the exit from one.
 */
void signals_follow_write(Tracee *tracee, bool at_call);
