/*
 * The helper's side of Bazel's strategy. proto/strategy.proto describes the conversation, which is
 * on standard input and output.
 *
 * One helper serves many of a build's actions, one after another, and forks for each. That spares
 * Java starting a program for every action, and sending the inputs that it shares with an earlier
 * one. Nothing that an action's process does can carry over to the next.
 */
#pragma once

#include "audit/job/job.h"
#include "proto/strategy.pb-c.h"

/* One request, and the use of the helper's streams until it has been answered. */
typedef struct {
    StrategyRequest *request; /* NULL in the server itself */
    int server;               /* a pipe to it; one byte hands the streams back */
} Turn;

/*
 * Returns in a new process for each request, with `turn` filled in. The server itself returns its
 * exit status, or -1, once its input has ended or a process has ended without handing back. A
 * signal goes on to the process whose turn it is, and makes that turn the last. The new process has
 * those signals blocked, so that an early one leaves no sandbox half made.
 */
int fork_server_run(Arena *arena, Turn *turn, Error *error);

/*
 * Does what the turn's request asks, and replies. `options` are what its flags say. A failure to
 * run the action goes into the reply, so this fails only if Bazel cannot be told.
 */
int strategy_serve(Arena *arena, const Turn *turn, JobOptions *options, Error *error);
