/* What the strategy shows on Bazel's console about one action. Users' bytes are escaped. */
#pragma once

#include "audit/job/gate.h"
#include "audit/job/job.h"

/* Adds "spinney: MESSAGE" as a warning. */
void notices_warn(Arena *arena, StrategyReply *reply, const char *message);

/*
 * Adds a notice for each cause and gap of a job that has been diagnosed and saved. Only what fails
 * the build is an error.
 */
void notices_of_job(const Job *job, const Gate *gate, StrategyReply *reply);
