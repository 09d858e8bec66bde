/*
 * Keeps the tail of the command's output for the diagnosis.
 *
 * A stream that goes to a regular file, as Bazel's do, is handed to the command as it is, so that
 * fsync and lseek work; its tail is read back afterwards. Any other is passed on through a pipe.
 * That never blocks while the command runs, so a stalled reader delays neither timeout nor tracer.
 */
#pragma once

#include <poll.h>

#include "base/arena.h"
#include "base/error.h"
#include "proto/record.pb-c.h"

enum {
    RELAY_STREAMS = 2
};

typedef struct Relay Relay;

/*
 * Replaces descriptors[1] and [2] with those that the command is to get. The ends of pipes stay the
 * relay's. If both were the same they stay so, and keep their order. NULL on failure.
 */
Relay *relay_open(Arena *arena, int descriptors[3], Error *error);

/* The rest take NULL, for a command whose streams are not relayed. */

/* Closes our copies of the ends that the command writes to. */
void relay_hand_over(Relay *relay);

void relay_describe(const Relay *relay, struct pollfd watched[RELAY_STREAMS]);
void relay_pump(Relay *relay, const struct pollfd watched[RELAY_STREAMS]);

/*
 * Passes on what is left, and waits for a slow reader until the signalfd `signals` has something.
 * Fails if output was lost, unless its reader had simply gone. A failed command gets its tail.
 */
int relay_finish(Relay *relay, int signals, Outcome *outcome, Error *error);

void relay_close(Relay *relay);
