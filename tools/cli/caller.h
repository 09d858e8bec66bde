/* Tells the library about Spinney's own environment, through base/caller.h. */
#pragma once

#include "base/arena.h"

/* Call it before all else, and again after replacing `environ`. */
void caller_from_environment(Arena *arena);
