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

#include "bpf/seccomp/signals.h"

typedef struct Tracee Tracee;

typedef struct {
    /* Whether a held call could wait in the kernel for as long as somebody else likes. */
    bool (*may_block)(void *context, pid_t thread, const RawCall *call);
    /* The answer to tracees_await_result. The thread is stopped meanwhile. */
    void (*returned)(void *context, pid_t thread, const RawCall *call, long result);
    /* The ptrace call of this notification, which was kept waiting, can go on. */
    void (*released)(void *context, uint64_t notification);
    void *context;
} TraceeEvents;

typedef struct {
    Arena *arena;
    TraceeEvents events;
    Tracee *attached, *unused;
    pid_t *exposed;
    size_t exposed_count;
    uint64_t calls_saved; /* held calls that were interrupted, and did not fail for it */
} Tracees;

/* What to tell a held call. */
typedef enum {
    ANSWER_CONTINUE,
    ANSWER_REPEAT, /* fail it with ERESTARTNOINTR; it will be held again */
    ANSWER_REFUSE, /* fail it with ENOSYS */
    ANSWER_LATER,  /* at the `released` event */
} Answer;

/* Takes every held call: attaches if it installs a handler, and detaches if it is a ptrace. */
Answer tracees_note_call(Tracees *tracees, pid_t thread, const RawCall *call,
                         uint64_t notification);

/* Asks for the `returned` event of a held call. False if the thread cannot be attached to. */
bool tracees_await_result(Tracees *tracees, pid_t thread, const RawCall *call);

/* Deals with every thread that has stopped or ended. Call it after each SIGCHLD. */
void tracees_attend(Tracees *tracees);

/* Whether an exposed thread has lived at any time since this was last asked. */
bool tracees_were_exposed(Tracees *tracees);

/* Kills and reaps those that are still attached: until then their parents could not reap them. */
void tracees_close(Tracees *tracees);
