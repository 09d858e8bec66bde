/* The shared libraries that an ELF file of this machine's class asks for. */
#pragma once

#include "base/table.h"

/* Adds its DT_NEEDED names to a set. A file that is no such ELF file adds none. */
void needed_libraries(Arena *arena, const char *path, Table *names);
