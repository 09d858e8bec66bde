/* The Action of a command that runs where it is, for `exec` and `policy`. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "proto/action.pb-c.h"

/*
 * Makes a settled Action with this process's environment. `*directory` is what -C named, or NULL;
 * it becomes the real working directory. The command may be empty. NULL on failure.
 */
Action *in_place_action(Arena *arena, const Strings *command, const char **directory, Error *error);
