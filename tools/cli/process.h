/* Spinney's own process: its environment, and its end when memory runs out. */
#pragma once

#include "base/arena.h"

/* Fills in base/caller.h for the library. Call it first, and again after replacing `environ`. */
void caller_from_environment(Arena *arena);

/*
 * For Arena.exhausted: ends the program with one message. A sandbox dies with it, and a later run
 * sweeps up its files. The same goes for the libraries that are linked in, whose allocations the
 * linker sends here: if one of its own fails, libseccomp can crash, spin or make a wrong filter.
 */
_Noreturn void out_of_memory(void);
extern int out_of_memory_status;
