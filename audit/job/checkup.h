/* Finds out what works on this machine, by running real actions. */
#pragma once

#include "base/string_list.h"
#include "bazel/client/folders.h"
#include "proto/checkup.pb-c.h"

/* `bazel` is its command, or empty to look on PATH. */
Checkup *checkup_take(Arena *arena, const BazelUser *user, const Strings *bazel);
