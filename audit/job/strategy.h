/* The helper's side of Bazel's strategy. proto/strategy.proto describes the conversation. */
#pragma once

#include "audit/job/fork_server.h"
#include "audit/job/job.h"

/*
 * Does what the turn's request asks, and replies. `options` are what its flags say. A failure to
 * run the action goes into the reply, so this fails only if Bazel cannot be told.
 */
int strategy_serve(Arena *arena, const Turn *turn, JobOptions *options, Error *error);
