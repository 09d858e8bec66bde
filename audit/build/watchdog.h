/*
 * A process that cleans up if the audit itself is killed: it undoes the edits that --fix has on
 * trial, and ends the audit's Bazel.
 *
 * Bazel's server is a daemon, and its client may hide behind a wrapper, so neither dies with us.
 * The watchdog inherits the lock on the output base, which is therefore held until Bazel is gone.
 */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    pid_t pid;
    int socket;
} Watchdog;

/* Call it with no other thread running. */
int watchdog_start(Arena *arena, const char *output_base, Watchdog *out, Error *error);

/* Names the client that is running now, or with 0 says that none is. */
void watchdog_watch(const Watchdog *watchdog, pid_t client);

/* Ends the watchdog without its doing anything. */
void watchdog_dismiss(Watchdog *watchdog);
