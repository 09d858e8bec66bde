/* What --verify left out, in words. */
#pragma once

#include "base/arena.h"
#include "proto/experiment.pb-c.h"

/* Why the action was not run again: "it uses the network (10.0.0.1:80)". NULL if it was. */
const char *verification_skip_in_words(Arena *arena, const Verification *verification);

/* "could not change the number of processors: this host has only one processor to use". */
const char *verification_unchanged_in_words(Arena *arena, const UnchangedCondition *unchanged);
