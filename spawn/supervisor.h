/* Sees a command through, from its start to the end of its last process. */
#pragma once

#include <signal.h>

#include "spawn/relay.h"
#include "spawn/sandbox.h"

typedef struct {
    const Launch *launch;
    const Sandbox *sandbox;
    Relay *relay;            /* or NULL */
    int signals;             /* from supervisor_catch_signals */
    int parent;              /* a pidfd whose end is also the command's, or -1 */
    uint64_t timeout_millis; /* 0 for none */
    int64_t grace_millis;    /* negative for none */
    bool interrupt_as_term;

    /* These start at zero, and are the supervisor's own. */
    int64_t deadline; /* of the timeout, and then of the grace period; 0 for none */
    bool asked_to_stop, timed_out;
} Supervision;

/* Blocks the signals that are passed on, keeps the old mask in `before`, and returns a signalfd. */
int supervisor_catch_signals(sigset_t *before, Error *error);

/* Starts the command, and fills in how it ended and what it used. */
int supervisor_attend(Supervision *supervision, Outcome *outcome, Error *error);
