/* A test that fails may be run again in one build. The Record of each attempt counts. */
#pragma once

#include "base/arena.h"
#include "proto/record.pb-c.h"

/*
 * Clears the place of an action's Record in a folder. For attempt 0, all that earlier builds left
 * is removed. For a later one, the Record of the attempt before it gets a name of its own.
 */
void attempts_make_way(Arena *arena, const Action *action, const char *folder, uint32_t attempt);
