/* A sandbox from outside: starting its init, seeing its command through, and ending it. */
#pragma once

#include <signal.h>

#include "spawn/descendants.h"
#include "spawn/launch.h"
#include "spawn/relay.h"

typedef struct {
    Launch launch;
    Relay *relay; /* or NULL */
    int parent;   /* a pidfd whose end is also the command's, or -1 */
    int signals;  /* a signalfd, kept until the end so that a late signal leaves no mess */
    sigset_t mask_before;

    pid_t init;
    int control;
    int root; /* lent to the observer */
    /* Without a PID namespace, the supervisor adopts the command's processes if init is killed. */
    bool adopts;
    Pids earlier_children;

    int64_t deadline; /* of the timeout, and then of the grace period; 0 for none */
    bool asked_to_stop, timed_out;
} Sandbox;

#define SANDBOX_NONE ((Sandbox){.parent = -1, .signals = -1, .init = -1, .control = -1, .root = -1})

enum {
    SANDBOX_NEEDS_PLAIN_FOREST = 1
};

/* Blocks the signals that are passed on, until sandbox_close. */
int sandbox_catch_signals(Sandbox *sandbox, Error *error);

/*
 * Makes the sandbox and has the observer watch it. The command does not start yet. Returns 0, -1,
 * or, if the forest's overlay could not be mounted, SANDBOX_NEEDS_PLAIN_FOREST with the reason in
 * `error`: the caller may then stage it anew and try again. Whichever, sandbox_reap must follow.
 */
int sandbox_make(Sandbox *sandbox, Error *error);

/* Runs the command until its last process has ended, and fills in `outcome`. NULL on failure. */
Trace *sandbox_attend(Sandbox *sandbox, Outcome *outcome, Error *error);

/* Tells init to end everything and go. It does not wait, since unmounting takes a while. */
void sandbox_dismiss(Sandbox *sandbox);

/* Dismisses it, and waits until it is gone. */
void sandbox_reap(Sandbox *sandbox);

/* Lets go of the relay and the parent, and unblocks the signals. */
void sandbox_close(Sandbox *sandbox);
