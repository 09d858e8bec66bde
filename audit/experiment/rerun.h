/* Running an action that has run before, from its Record. */
#pragma once

#include "audit/investigate/subject.h"
#include "audit/job/job.h"

/* Whether a rerun would be in a forest of its own, and could not write all over the host. */
bool rerun_is_confined(const Record *record);

/* A deep copy, since staging changes the Action and the Confinement that it is given. */
void *rerun_copy(Arena *arena, const ProtobufCMessage *message);

/* Copies of the Record's Action and settings, for a new sandbox. */
Action *rerun_action(Arena *arena, const Record *record);
Confinement *rerun_confinement(Arena *arena, const Record *record);

/*
 * Gives `job` the subject's Action and its settings: the recorded ones, unless flags ask for
 * others or none are known. Says which inputs have changed, and how today's settings differ.
 * `options` are the job's.
 */
int rerun_prepare(const Subject *subject, JobOptions *options, Job *job, Error *error);

/* A folder for a rerun's outputs, which must be new or empty. Returns its real path, or NULL. */
const char *rerun_make_output_folder(Arena *arena, const char *wanted, Error *error);

/* The same, with a new name in `parent`; or in /var/tmp, if that is NULL. */
const char *rerun_make_temporary_folder(Arena *arena, const char *parent, Error *error);
