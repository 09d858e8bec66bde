/* The Actions of commands that do not come from Bazel. Those that can fail are settled, or NULL. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "proto/action.pb-c.h"

/* Only the command, and this process's environment. */
Action *action_of_command(Arena *arena, Strings command);

/* From a file, or from standard input for "-". Relative paths in it start at its folder. */
Action *action_of_spec(Arena *arena, const char *path, Error *error);

/*
 * For a command, which may be empty, that runs where it is. `*directory` is what -C named, or NULL;
 * it becomes the real working directory.
 */
Action *action_in_place(Arena *arena, Strings command, const char **directory, Error *error);

/* For a command whose inputs a remote worker has laid out: all that the working directory holds. */
Action *action_of_input_root(Arena *arena, Strings command, Error *error);
