/* Discovery: all missing inputs in one run, by making every twin visible. */
#pragma once

#include "audit/job/job.h"

/*
 * In place of job_start and job_finish. It runs the action with a read-only link to each twin
 * that its forest lacks, discards the outputs, and diagnoses the run against what was declared.
 * The job's Record is then that run's, and must not be stored as the action's own.
 */
int discover_run(Job *job, Error *error);

/* Puts the Record of such a run into the Record of a run of the action as it was declared. */
void discover_attach(Arena *arena, const Record *discovery, Record *record);

/* Runs `job` as declared, silently and keeping no output, and saves it with `wider` attached. */
int discover_store(const Job *job, const Job *wider, Error *error);
