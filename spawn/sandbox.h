/* Starting and ending a sandbox's init, from outside. */
#pragma once

#include "spawn/descendants.h"
#include "spawn/launch.h"

typedef struct {
    pid_t init;
    int control;
    int root; /* lent to the observer */

    /* Without a PID namespace, the supervisor adopts the command's processes if init is killed. */
    Arena *adopting; /* NULL if it does not */
    Pids earlier_children;
} Sandbox;

#define SANDBOX_NONE ((Sandbox){.init = -1, .control = -1, .root = -1})

enum {
    SANDBOX_NEEDS_PLAIN_FOREST = 1
};

/*
 * Makes the sandbox and has the observer watch it. The command does not start yet. Returns 0, -1,
 * or, if the forest's overlay could not be mounted, SANDBOX_NEEDS_PLAIN_FOREST with the reason in
 * `error`: the caller may then stage it anew and try again. Whichever, sandbox_reap must follow.
 */
int sandbox_make(const Launch *launch, Sandbox *sandbox, Error *error);

/* Fails only if init is gone, which the next message from it will show. */
void sandbox_order(const Sandbox *sandbox, ControlKind kind, int number);

/* The next message. A failure in the sandbox, or init's death, is an error. */
int sandbox_listen(const Sandbox *sandbox, ControlMessage *message, int *fd, Error *error);

/* Tells init to end everything and go. It does not wait, since unmounting takes a while. */
void sandbox_dismiss(Sandbox *sandbox);

/* Dismisses it, and waits until it is gone. */
void sandbox_reap(Sandbox *sandbox);
