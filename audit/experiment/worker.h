/*
 * A function run in a child process.
 *
 * A pipeline passes Ctrl-C on to its command, and an experiment would take the command's death for
 * a result. So experiments run in a worker, which the terminal's signals do not reach and which is
 * killed when its parent ends.
 */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/error.h"

/* Returns a number that is not negative, or fails. What it allocates or changes stays its own. */
typedef int WorkerMain(Arena *arena, void *context, Error *error);

typedef struct {
    pid_t pid;
    int channel; /* readable once the function has returned or the worker has died */
} Worker;

/* The caller has no other thread. One of the next two functions must follow. */
int worker_start(Arena *arena, WorkerMain *main, void *context, Worker *out, Error *error);

/* Waits, and returns or fails as the function did. */
int worker_finish(Worker *worker, Error *error);

void worker_kill(Worker *worker);
