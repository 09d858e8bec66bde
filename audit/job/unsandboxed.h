/*
 * Work that Bazel runs without a sandbox and Spinney traces all the same: actions tagged
 * no-sandbox or local, workers' actions, and the commands of fetches. Tracing must not be what
 * makes it fail.
 */
#pragma once

#include "audit/job/job.h"
#include "proto/strategy.pb-c.h"

/* Flags that confine nothing, but keep the policy file of `given`. `tracer` may be NULL. */
PolicyFlags unsandboxed_flags(const PolicyFlags *given, const char *tracer);

/* A program that the command ran, and that would have gained privileges untraced; or NULL. */
const char *unsandboxed_privileged_program(const Trace *trace);

/* Whether the tracer made one of the command's calls go otherwise than it would have. */
bool unsandboxed_met_tracer(const Trace *trace);

/*
 * Says in the reply whether Bazel's own runner should run a diagnosed job again, and why. Nothing
 * confines that run, so a mere failure is no reason.
 */
void unsandboxed_advise_retry(const Job *job, StrategyReply *reply);
