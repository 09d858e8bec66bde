/* The policy on the command line: its flags, and asking the user what a rule says to ask. */
#pragma once

#include "spawn/policy/policy.h"
#include "tools/cli/command.h"

/* Offsets are within a PolicyFlags. */
extern const Flag policy_flags[];

/* Resolves the policy, prints its warnings, and fails unless the rules let the command run. */
int policy_admit(Arena *arena, const PolicyFlags *flags, const Action *action, const char *in_place,
                 PolicyResult *out, Error *error);

/* The second half of that, for a policy that was resolved in another way. */
int policy_obey(Arena *arena, const Action *action, const PolicyResult *policy, Error *error);

/*
 * Loads just the rules, for a report, and prints their warnings. `policy_file` may be NULL, and so
 * may `workspace`, for the one that the working directory lies in.
 */
int policy_load_rules(Arena *arena, const char *policy_file, const char *workspace, Rules **out,
                      Error *error);

/* Prints the warnings about the policy files themselves. */
void policy_warn(Arena *arena, const PolicyResult *policy);
