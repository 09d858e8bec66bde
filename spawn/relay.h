/*
 * Passes the command's output on through pipes, and keeps its tail for the diagnosis. It never
 * blocks while the command runs, so a stalled reader delays neither the timeout nor the tracer.
 */
#pragma once

#include <poll.h>
#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "base/error.h"

enum {
    RELAY_STREAMS = 2
};

typedef struct Relay Relay;

/*
 * Replaces descriptors[1] and [2] with the ends of pipes, which stay the relay's. If both were the
 * same file they get the same pipe, so that their order is kept. NULL on failure.
 */
Relay *relay_open(Arena *arena, int descriptors[3], Error *error);

/* The rest take NULL, for a command whose streams are not relayed. */

/* Closes our copies of the ends that the command writes to. */
void relay_hand_over(Relay *relay);

void relay_describe(const Relay *relay, struct pollfd watched[RELAY_STREAMS]);
void relay_pump(Relay *relay, const struct pollfd watched[RELAY_STREAMS]);

/*
 * Passes on what is left, and waits for a slow reader until the signalfd `signals` has something.
 * Fails if output was lost, unless its reader had simply gone.
 */
int relay_finish(Relay *relay, int signals, Error *error);

ProtobufCBinaryData relay_tail(const Relay *relay);
void relay_close(Relay *relay);
