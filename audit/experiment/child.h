/*
 * A function run in a child process.
 *
 * A pipeline passes Ctrl-C on to its command, and an experiment would take the command's death for
 * a result. So experiments run in a child, which the terminal's signals do not reach and which is
 * killed when its parent ends.
 */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/error.h"

/* Returns a number that is not negative, or fails. What it allocates or changes stays its own. */
typedef int ChildMain(Arena *arena, void *context, Error *error);

typedef struct {
    pid_t pid;
    int channel; /* readable once the function has returned or the child has died */
} Child;

/* The caller has no other thread. One of the next two functions must follow. */
int child_start(Arena *arena, ChildMain *main, void *context, Child *out, Error *error);

/* Waits, and returns or fails as the function did. */
int child_finish(Child *child, Error *error);

/* Ends it on purpose, and waits. */
void child_stop(Child *child, int signal);
