/* The policy on the command line: its flags, and asking the user what a rule says to ask. */
#pragma once

#include "spawn/policy/policy.h"
#include "tools/cli/command.h"

/* Offsets are within a PolicyFlags. */
extern const Flag policy_flags[];

/* Resolves the policy, prints its warnings, and fails unless the rules let the command run. */
int policy_admit(Arena *arena, const PolicyFlags *flags, const Action *action, const char *in_place,
                 PolicyResult *out, Error *error);
