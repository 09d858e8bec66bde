/*
 * The threads that the seccomp tracer has attached to with ptrace. It does not stop them at their
 * system calls, and attaches for two reasons only:
 *
 *   to guard a thread whose process has a signal handler without SA_RESTART, since such a signal
 *   would fail a held call (see signals.h). Children inherit the guard, and an exec ends it;
 *
 *   to learn the result of one call that does not block.
 *
 * A thread can have only one tracer, so Spinney lets go of any that the action wants to trace
 * itself, as gdb, strace and LeakSanitizer do. Such a thread is "exposed" from then on.
 */
#pragma once

#include "bpf/seccomp/filter.h"
#include "bpf/seccomp/signals.h"

typedef struct Tracee Tracee;

typedef struct {
    Arena *arena;
    Examiner *examiner;
    const int *listener; /* for answering a ptrace call that was kept waiting */
    Tracee *attached, *unused;
    pid_t *exposed;
    size_t exposed_count;
    uint64_t calls_saved; /* held calls that were interrupted, and did not fail for it */
} Tracees;

/* Takes every held call: attaches if it installs a handler, and detaches if it is a ptrace. */
Answer tracees_note_call(Tracees *tracees, pid_t thread, const RawCall *call,
                         uint64_t notification);

/*
 * Gives a held call to the examiner once it has returned. False if the thread cannot be attached.
 */
bool tracees_await_result(Tracees *tracees, pid_t thread, const RawCall *call);

/* Deals with every thread that has stopped or ended. Call it after each SIGCHLD. */
void tracees_attend(Tracees *tracees);

/* Whether an exposed thread has lived at any time since this was last asked. */
bool tracees_were_exposed(Tracees *tracees);

/* Kills and reaps those that are still attached: until then their parents could not reap them. */
void tracees_close(Tracees *tracees);
