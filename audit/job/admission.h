/* Whether the policy lets a command run. The frontend gets its warnings and its prompts. */
#pragma once

#include "audit/job/job.h"

/* Resolves the job's policy, unless it has one, and fails unless the rules let the command run. */
int admission_decide(Job *job, Error *error);

/* The second half of that, for a policy that was resolved in another way. */
int admission_obey(const Job *job, Error *error);

/*
 * Loads just the rules, for a report. `policy_file` may be NULL, and so may `workspace`, for the
 * one that the working directory lies in.
 */
int admission_load_rules(Arena *arena, const Frontend *frontend, const char *policy_file,
                         const char *workspace, Rules **out, Error *error);

/* Passes on the warnings about the policy files themselves. */
void admission_warn(Arena *arena, const Frontend *frontend, const PolicyResult *policy);
