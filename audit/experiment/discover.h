/* --discover: all missing inputs in one run, by making every twin visible. */
#pragma once

#include "audit/job/job.h"

/*
 * In place of job_start and job_finish. It runs the action with a read-only link to each twin
 * that its forest lacks, discards the outputs, and diagnoses the run against what was declared.
 */
int discover_run(Job *job, Error *error);
