/* Discovery: all missing inputs in one run, by making every twin visible. */
#pragma once

#include "audit/experiment/rerun.h"

/*
 * In place of job_start and job_finish. It runs the action, isolated, with a link to each twin
 * that its forest lacks, discards the outputs, and diagnoses the run against what was declared.
 * The job's Record is then that run's, and must not be stored as the action's own.
 */
int discover_run(Job *job, Error *error);

/* Runs `job` as declared, isolated and silently, and saves its Record with `wider` attached. */
int discover_store(const Job *job, const Job *wider, Error *error);
