/* `spinney wrap`: a worker that is set up to trace its actions, and keeps their Records itself. */
#pragma once

#include "audit/job/job.h"
#include "spawn/trace_only.h"

/*
 * Gives a job its Record and its diagnosis, once its command has been traced in the working
 * directory. The Record is made as a client makes one from the program that it sends along.
 */
int wrap_conclude(Job *job, const TraceOnlyRun *run, Error *error);

/* For a job that ran in a sandbox instead: marks its Record, and adds the worker's inventory. */
void wrap_describe_host(Job *job);

/*
 * A worker has no workspace, so it cannot tell which of the files that an action missed are
 * undeclared inputs. This looks for them in a checkout, which may be NULL. It leaves alone a Record
 * that `wrap` did not write.
 */
void wrap_survey_checkout(Arena *arena, Record *record, const char *workspace, const Rules *rules);
