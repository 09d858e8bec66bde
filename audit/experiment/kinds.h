/* The kinds of Experiment, which experiment.c chooses among. Each fills in what it finds out. */
#pragma once

#include "audit/experiment/rerun.h"

/* discover.c: makes a discovery run of the action, and sets the Record's `discovery`. */
int discover_recorded(RerunSeries *series, Experiment *experiment, Error *error);

/*
 * variables.c: runs a failed action with the user's environment. If it then succeeds, narrows that
 * down to `experiment->variables`. No value and no output of these runs is kept.
 */
int variables_find_needed(RerunSeries *series, Experiment *experiment, Error *error);

/*
 * live_worker.c: Bazel restarts a persistent worker only when a tool changes, so one that keeps an
 * input from one request to the next goes on using the old contents after an edit.
 *
 * This starts the action's tool as a worker, without any --worker_extra_flag, and sends it the
 * action twice, one request at a time. In between, every input that it read and that is no tool
 * becomes a new file, with a new time and digest. Those that it does not open again are
 * `experiment->kept_inputs`.
 */
int live_worker_find_kept(RerunSeries *series, Experiment *experiment, Error *error);

/* verify/: whether a config-discovery finding is a warning, which a proof could make an error. */
bool verify_has_settings_to_prove(const Diagnosis *diagnosis);

/* Runs the action without the files that those findings name, and sets `experiment->absences`. */
int verify_prove_settings(RerunSeries *series, Experiment *experiment, Error *error);

/*
 * --verify: runs an action that succeeded again, to learn whether its outputs depend on anything
 * that it does not declare, and whether the undeclared files that it read matter. Whatever keeps
 * it from running again is a result too.
 */
Verification *verify_record(RerunSeries *series);
