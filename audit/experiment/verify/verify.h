/*
 * Runs an action that succeeded again, to learn whether its outputs depend on anything that it does
 * not declare, and whether the undeclared files that it read matter. The caller has no other
 * thread.
 *
 * The first rerun changes every Condition at once, so an action for which nothing matters costs one
 * run. One that differs then runs about a dozen times more: twice as a control, and once for each
 * condition. A condition that the sandbox or the action already fixes (TZ, a faked host name or
 * user, the path under "sealed") is left as it is, and so is a test's clock. An action that the
 * preloaded library makes fail is verified without it.
 */
#pragma once

#include "audit/experiment/rerun.h"

/* --verify. Whatever keeps the action from running again is a result too. */
Verification *verify_record(RerunSeries *series);

/* Whether a config-discovery finding is a warning, which a proof could make an error. */
bool verify_has_settings_to_prove(const Diagnosis *diagnosis);

/* Runs the action without the files that those findings name, and sets `experiment->absences`. */
int verify_prove_settings(RerunSeries *series, Experiment *experiment, Error *error);
