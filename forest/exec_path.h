/* What may be an exec path. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Refuses a path that is empty, absolute, too long or has "..". Folds "." and extra slashes. */
int exec_path_settle(Arena *arena, const char **path, Error *error);
