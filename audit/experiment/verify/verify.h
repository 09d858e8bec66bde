/*
 * Runs an action that succeeded again, to learn whether its outputs depend on anything that it does
 * not declare, and whether the undeclared files that it read matter. An action for which nothing
 * matters costs one run. `diagnosis` is the Record's, and the caller has no other thread.
 */
#pragma once

#include "audit/experiment/rerun.h"

/* --verify. Whatever keeps the action from running again is a result too. */
Verification *verify_record(Arena *arena, const Record *record, const Diagnosis *diagnosis,
                            const RerunOptions *options);

/* Whether a config-discovery finding is a warning, which a proof could make an error. */
bool verify_has_settings_to_prove(const Diagnosis *diagnosis);

/* Runs the action without the files that those findings name, and sets `experiment->absences`. */
int verify_prove_settings(Arena *arena, Record *record, const Diagnosis *diagnosis,
                          const RerunOptions *options, Experiment *experiment, Error *error);
