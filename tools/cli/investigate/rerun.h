/* What `shell` and `replay` share: a Job for an action that has run before. */
#pragma once

#include "tools/cli/investigate/subject.h"
#include "tools/cli/job.h"

/*
 * Gives `job` the subject's Action and its settings: the recorded ones, unless flags ask for
 * others or none are known. Says which inputs have changed, and how today's settings differ.
 * `options` are the job's.
 */
int rerun_prepare(const Subject *subject, JobOptions *options, Job *job, Error *error);

/* Says the first of many lines, each after `prefix`, and counts the rest. */
void rerun_say_some(Arena *arena, const char *prefix, const Strings *lines);
