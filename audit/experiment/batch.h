/*
 * Experiments on all the actions of a build, once it has ended. The shared execroot then holds
 * each action's original inputs, so a difference is charged to the action where it starts.
 */
#pragma once

#include "audit/experiment/experiment.h"
#include "audit/frontend.h"
#include "proto/policy.pb-c.h"

typedef struct {
    const Frontend *frontend; /* is shown the progress */
    size_t jobs;              /* actions at a time; 0 for one on each processor */
    ExperimentChoice choice;
    RerunOptions rerun;
} BatchOptions;

enum {
    BATCH_INTERRUPTED = 1
};

/*
 * Stores what is learnt in each Record of the folder that does not have it yet. Nothing else is
 * written outside a scratch folder. An action that cannot be run again is no error.
 *
 * The work is done by child processes, which die with the caller. Call it with no other thread
 * running. One of the stop_signals ends the work at once, and gives BATCH_INTERRUPTED.
 */
int batch_run(Arena *arena, const char *folder, const BatchOptions *options, Error *error);
