/* What `shell` and `replay` share: a Job for an action that has run before. */
#pragma once

#include "audit/investigate/subject.h"
#include "audit/job/job.h"

/*
 * Gives `job` the subject's Action and its settings: the recorded ones, unless flags ask for
 * others or none are known. Says which inputs have changed, and how today's settings differ.
 * `options` are the job's.
 */
int rerun_prepare(const Subject *subject, JobOptions *options, Job *job, Error *error);

/* A folder for a rerun's outputs: `wanted`, if it is new or empty; without it, a temporary one. */
const char *rerun_make_output_folder(Arena *arena, const char *wanted, Error *error);
