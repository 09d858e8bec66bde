/* Ending what a command left running. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* Kills and reaps every descendant of the caller, which is PID 1 of a namespace or a subreaper. */
void descendants_end(Arena *arena, bool is_pid_1);
