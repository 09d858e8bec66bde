/* Findings' paths without what is particular to one run, for causes and baselines. */
#pragma once

#include "base/arena.h"
#include "proto/diagnosis.pb-c.h"

/* The finding's path, with "*" for a temporary file's name, a process id or an ephemeral port. */
const char *finding_stable_path(Arena *arena, const Finding *finding);
