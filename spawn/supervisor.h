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
} Supervision;

/* Blocks the signals that are passed on, keeps the old mask in `before`, and returns a signalfd. */
int supervisor_catch_signals(sigset_t *before, Error *error);

/* Starts the command, and fills in how it ended and what it used. */
int supervisor_attend(const Supervision *supervision, Outcome *outcome, Error *error);
