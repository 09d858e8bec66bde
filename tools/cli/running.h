/* What the commands that run an Action share: their flags, and telling how it went. */
#pragma once

#include "audit/job/job.h"
#include "tools/cli/command.h"

typedef struct {
    JobOptions job;
    const char *json;
    bool discover, verify; /* only running_run acts on these */
    bool try_variables;    /* and on this: see ExperimentChoice */
} RunningOptions;

/* Offsets are within a RunningOptions. The sandbox's settings are in policy_flags.h. */
extern const Flag running_flags[];
extern const Flag experiment_flags[];

/* A Job that speaks to the console. The caller gives it its Action. */
Job running_job(Arena *arena, RunningOptions *options);

/* Prints how it ran, and these findings, to standard error. */
void running_tell(const Job *job, const RunningOptions *options, const Diagnosis *diagnosis);

/* Writes the files that were asked for. Returns the exit status, or -1. */
int running_save(Job *job, const RunningOptions *options, Error *error);

/* running_tell, then running_save. */
int running_report(Job *job, const RunningOptions *options, Error *error);

/* Runs the job to its end, and reports. */
int running_run(Job *job, const RunningOptions *options, Error *error);
