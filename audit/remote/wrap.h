/* `spinney wrap`: a worker that is set up to trace its actions, and keeps their Records itself. */
#pragma once

#include "audit/job/job.h"

/*
 * Runs the job's command in the working directory and only traces it, as spawn/trace_only.h says.
 * The job then has its Record and its diagnosis. It fails only as trace_only_run does.
 */
int wrap_trace(Job *job, Error *error);

/* Marks the Record of a job that ran on this worker, and adds the worker's inventory. */
void wrap_describe_host(Job *job);

/*
 * A worker has no workspace, so it cannot tell which of the files that an action missed are
 * undeclared inputs. This looks for them in a checkout, which may be NULL. It leaves alone a Record
 * that `wrap` did not write.
 */
void wrap_survey_checkout(Arena *arena, Record *record, const char *workspace, const Rules *rules);
