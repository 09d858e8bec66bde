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

/* The three tables set it: how to run, which experiments to make, and the sandbox's settings. */
extern RunningOptions running;
extern const Flag running_flags[], experiment_flags[], policy_flags[];

/* A Job that speaks to the console. The caller gives it its Action. */
Job running_job(Arena *arena);

/* Prints how it ran, and these findings, to standard error. */
void running_tell(const Job *job, const Diagnosis *diagnosis);

/* Writes the files that were asked for. Returns the exit status, or -1. */
int running_save(Job *job, Error *error);

/* running_tell, then running_save. */
int running_report(Job *job, Error *error);

/* Runs the job to its end, and reports. */
int running_run(Job *job, Error *error);
