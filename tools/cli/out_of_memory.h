/*
 * Running out of memory ends the program with one message. A sandbox dies with it, and a later run
 * sweeps up its files. The same goes for the libraries that are linked in, whose allocations the
 * linker sends here: if one of its own fails, libseccomp can crash, spin or make a wrong filter.
 */
#pragma once

void out_of_memory_set_status(int status);

/* For Arena.exhausted. */
_Noreturn void out_of_memory(void);
