/*
 * A process that ends the audit's Bazel if the audit itself is killed.
 *
 * Bazel's server is a daemon, and its client may hide behind a wrapper, so neither dies with us.
 * The watchdog inherits the lock on the output base, which is therefore held until Bazel is gone.
 */
#pragma once

#include <sys/types.h>

#include "audit/build/output_base.h"

typedef struct {
    pid_t pid;
    int socket; /* -1 once it has been dismissed */
} Watchdog;

/* Call it with no other thread running. */
int watchdog_start(Arena *arena, const AuditBase *base, Watchdog *out, Error *error);

/* Names the client that is running now, or with 0 says that none is. */
void watchdog_watch(const Watchdog *watchdog, pid_t client);

/* Ends the watchdog without its doing anything. */
void watchdog_dismiss(Watchdog *watchdog);
