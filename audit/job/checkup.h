/* Finds out what works on this machine, by running real actions. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "proto/checkup.pb-c.h"

/* `bazel` is its command, or empty to look on PATH. */
Checkup *checkup_take(Arena *arena, Strings bazel);

/*
 * For the backend "auto". Returns "" if namespaces work, or a warning that says what is weaker if
 * only the Landlock backend does. NULL if neither can run an action.
 */
const char *checkup_choose_backend(Arena *arena, Error *error);
