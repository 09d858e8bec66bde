/*
 * One helper serves many of a build's actions, one after another, and forks for each. That spares
 * Java starting a program for every action, and sending the inputs that it shares with an earlier
 * one. Nothing that an action's process does can carry over to the next.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "proto/strategy.pb-c.h"

/* One request, and the use of the helper's streams until it has been answered. */
typedef struct {
    StrategyRequest *request; /* NULL in the server itself */
    int input, output;
    int server; /* a pipe to it */
} Turn;

/*
 * Returns in a new process for each request on `turn->input`, with the rest of `turn` filled in.
 * The server itself returns its exit status, or -1, once its input has ended or a process has ended
 * without handing back. A signal goes on to the process whose turn it is, and makes that turn the
 * last. The new process has those signals blocked, so that an early one leaves no sandbox half
 * made.
 */
int fork_server_run(Arena *arena, Turn *turn, Error *error);

/* After the last reply. The process may go on, but no longer uses the streams. */
void fork_server_hand_back(const Turn *turn);
