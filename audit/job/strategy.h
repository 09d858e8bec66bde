/* The helper's side of Bazel's strategy. proto/strategy.proto describes the conversation. */
#pragma once

#include "audit/job/job.h"
#include "proto/strategy.pb-c.h"

/* Reads one request, which has an Action. NULL on failure. */
StrategyRequest *strategy_read_request(Arena *arena, int input, Error *error);

/*
 * Does what the request asks, and replies. `options` are what its flags say. A failure to run the
 * action goes into the reply, so this fails only if Bazel cannot be told.
 */
int strategy_serve(Arena *arena, const StrategyRequest *request, JobOptions *options, int input,
                   int output, Error *error);
