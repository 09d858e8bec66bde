/* Finds the variables of the user's shell for want of which an action fails. */
#pragma once

#include "audit/experiment/rerun.h"

/*
 * Runs the failed action with the user's environment. If it then succeeds, narrows that down to
 * `experiment->variables`. No value and no output of these runs is kept.
 */
int variables_find_needed(RerunSeries *series, Experiment *experiment, Error *error);
