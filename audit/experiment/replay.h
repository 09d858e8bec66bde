/* `replay` and `shell`: an action that has run before runs again, with its own rights. */
#pragma once

#include "audit/investigate/subject.h"
#include "audit/job/job.h"

/*
 * Gives `job` the subject's Action and its settings: the recorded ones, unless flags ask for
 * others or none are known. Says which inputs have changed, and how today's settings differ.
 * `options` are the job's.
 */
int replay_prepare(const Subject *subject, JobOptions *options, Job *job, Error *error);

/* A folder for a replay's outputs, which must be new or empty. Returns its real path, or NULL. */
const char *replay_make_output_folder(Arena *arena, const char *wanted, Error *error);

/* The same, with a new name in `parent`; or in /var/tmp, if that is NULL. */
const char *replay_make_temporary_folder(Arena *arena, const char *parent, Error *error);

typedef struct {
    size_t file_count;
    Strings differences; /* "PATH differs", "PATH is new", "PATH was not made" */
    bool only_sizes;     /* the log has a hash function that Spinney lacks */
} Comparison;

/*
 * Compares the outputs under `folder` with the log's digests; or, without a log, with the files
 * that the execroot has now.
 */
int replay_compare(Arena *arena, const Subject *subject, const char *folder, Comparison *out,
                   Error *error);
