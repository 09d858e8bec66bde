/*
 * Takes the program out of the action's input root while the command runs, so that `find .` or
 * `tar .` sees only what it would without Spinney. It is put back afterwards, since some workers
 * keep an input root for the next action and trust what they once put there.
 */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *path;
    int fd; /* of the program, or -1 if it stayed where it was */
} Hiding;

Hiding hiding_begin(Arena *arena, const char *program);
void hiding_end(Arena *arena, Hiding *hiding);
