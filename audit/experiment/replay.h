/* `replay` and `shell`: an action that has run before runs again, with its own rights. */
#pragma once

#include "audit/investigate/subject.h"
#include "audit/job/job.h"

/*
 * Gives `job` the subject's Action and its settings: the recorded ones, unless flags ask for
 * others or none are known. Says which inputs have changed, and how today's settings differ.
 */
int replay_prepare(const Subject *subject, Job *job, Error *error);

/*
 * Makes a folder for the outputs: `wanted`, which must be new or empty; or, for NULL, a temporary
 * one. Returns its real path, or NULL.
 */
const char *replay_make_folder(Arena *arena, const char *wanted, Error *error);

/*
 * Says how a finished replay differs from the subject's run. Outputs are compared with the log's
 * digests; or, without a log, with the files that the execroot has now.
 */
int replay_compare(const Subject *subject, const Job *job, Error *error);

/*
 * shell.c: prepares, runs and finishes a job that has `command` in place of the action's. If that
 * is empty it is an interactive shell, whose TERM is `terminal` unless that is NULL.
 */
int shell_run(const Subject *subject, Job *job, Strings command, const char *terminal,
              Error *error);
