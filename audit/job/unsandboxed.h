/*
 * Work that Bazel runs without a sandbox and an audit traces all the same: actions tagged
 * no-sandbox or local, workers' actions, and the commands of fetches. Tracing must not be what
 * makes it fail.
 */
#pragma once

#include "audit/job/job.h"
#include "proto/strategy.pb-c.h"

/* Flags that confine nothing. Of `given`, only the policy file and the backend remain. */
PolicyFlags unsandboxed_flags(const PolicyFlags *given);

/* Says in the reply whether Bazel's own runner should run a diagnosed job again, and why. */
void unsandboxed_advise_retry(const Job *job, StrategyReply *reply);
