/* The socket on which the tracer service listens. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"

/*
 * Listens at `path`, for everybody or for this user alone, and makes its folder. A socket that
 * nobody answers at is replaced; anything else there is an error.
 */
int listener_open(Arena *arena, const char *path, bool private, Error *error);

/* Whether anybody listens at `path`. */
bool listener_answers(const char *path);
