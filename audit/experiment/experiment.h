/* Chooses the experiments that a Record calls for, makes them, and adds their results to it. */
#pragma once

#include "audit/experiment/rerun.h"

typedef struct {
    bool discover_failed; /* run an action that failed with its twins visible */
    bool discover_all;
    bool try_variables; /* run an action that failed with the user's environment */
    bool prove;         /* run an action without the settings that a tool's search found */
    bool verify;        /* an action that succeeded */
} ExperimentChoice;

/*
 * Leaves out those that the Record has already, and returns whether it added anything. What keeps
 * an experiment from being made is a result too. The caller has no other thread.
 */
bool experiments_make(Arena *arena, Record *record, const ExperimentChoice *choice,
                      const RerunOptions *options);

/* The same for a finished job, which is then diagnosed again. */
void experiments_make_for_job(Job *job, const ExperimentChoice *choice);

/*
 * Discovery, in place of job_start and job_finish: all missing inputs in one run. The action runs
 * isolated, with a link to each twin that its forest lacks, and its outputs are discarded. The job
 * gets that run's Record, diagnosed against what was declared, and will not store it. If its
 * options ask for a Record, a silent run as it was declared is stored, with the other attached.
 */
int discover_run(Job *job, Error *error);
