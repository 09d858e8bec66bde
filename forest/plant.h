/* Makes a plan's entries in a folder. Nothing is ever written through a link, or over anything. */
#pragma once

#include <stdbool.h>

#include "forest/scan.h"

/* Inputs with a source become links to it, or with `as_copies`, real read-only files. */
int plant_entries(Arena *arena, int root, const char *exec_root, const Inputs *entries,
                  bool as_copies, Error *error);
