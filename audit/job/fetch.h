/*
 * One command of a repository rule or a module extension, traced.
 *
 * tools/strategy/Fetches.java gives each fetch a folder in OUTPUT_BASE/spinney/fetches:
 *
 *     N.request   a StrategyRequest for its Nth command, written before that starts
 *     N.record    the command's Record, without a survey; absent if it was not traced to its end
 *     watched     a Fetch that says what Bazel watches; absent if the last build did not use it
 *     marker      a copy of Bazel's marker file, which tells when the repository was fetched anew
 */
#pragma once

#include "audit/job/job.h"
#include "bazel/names/stores.h"
#include "proto/strategy.pb-c.h"

/* NULL on failure. */
StrategyRequest *fetch_read_request(Arena *arena, const char *path, Error *error);

/* Where the Record of the request at this path goes. */
const char *fetch_record_path(Arena *arena, const char *request_path);

/*
 * Runs `command` here, as the job of the request's Action, with this process's streams and
 * environment. Returns its status. On failure the command has not started or tracing has stopped
 * it, and the caller should run it untraced.
 */
int fetch_run(Job *job, const char *request_path, Strings command, Error *error);
