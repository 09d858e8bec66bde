/*
 * Finds the inputs that a persistent worker keeps from one request to the next. Bazel restarts a
 * worker only when a tool changes, so after an edit such a worker goes on using the old contents.
 * The worker gets one request at a time, and no --worker_extra_flag.
 */
#pragma once

#include "audit/experiment/rerun.h"

/*
 * Starts the action's tool as a worker, and sends it the action twice. In between, every input
 * that it read and that is no tool becomes a new file, with a new time and digest, as after an
 * edit. Those that it does not open again are `experiment->kept_inputs`.
 */
int live_worker_find_kept(RerunSeries *series, Experiment *experiment, Error *error);
