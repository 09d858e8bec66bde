/* Finds out what works on this machine, by running real actions. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "proto/checkup.pb-c.h"

/* `bazel` is its command, or empty to look on PATH. NULL if not even a probe can be made. */
Checkup *checkup_take(Arena *arena, const Strings *bazel, Error *error);
