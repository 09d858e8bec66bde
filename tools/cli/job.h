/*
 * What every command that runs an Action has in common: its flags, the policy, the pipeline, and
 * then the diagnosis, the files that were asked for and the exit status.
 */
#pragma once

#include "diagnosis/diagnose.h"
#include "spawn/pipeline.h"
#include "spawn/policy/policy.h"
#include "tools/cli/command.h"

typedef struct {
    const char *json;
    const char *record;
    const char *records;
    const char *fail_on;
    bool discover; /* only job_run acts on it */
    PipelineOptions pipeline;
    PolicyFlags policy;
} JobOptions;

/* Offsets are within a JobOptions. The sandbox's settings are in policy_flags.h. */
extern const Flag job_flags[];
extern const Flag job_discover_flags[];

typedef struct {
    Arena *arena;
    const JobOptions *options;
    Action *action;      /* settled */
    PolicyResult policy; /* job_start resolves it, unless the caller has set its confinement */

    Pipeline *pipeline;
    Record *record;          /* from job_start on */
    Diagnosis *diagnosis;    /* from job_finish on */
    const char *record_path; /* from job_save on, if it was stored */
} Job;

/* Applies the policy, stages and runs. On failure nothing is left to clean up. */
int job_start(Job *job, Error *error);

/*
 * Collects the outputs if `collect`, disposes of the sandbox, and diagnoses. A failure here is
 * Spinney's own, and goes into the Record's outcome.
 */
void job_finish(Job *job, bool collect);

/* Writes the files that the options ask for. */
int job_save(Job *job, Error *error);

/* The exit status of `run` and `exec`. */
int job_status(const Job *job);

/* Warns of each setting that could not be enforced. */
void job_tell_downgrades(const Job *job);

/* Prints how it ran, and these findings. */
void job_tell(const Job *job, const Diagnosis *diagnosis);

/* Prints what there is to say to standard error, then saves. Returns the status, or -1. */
int job_report(Job *job, Error *error);

/* job_start, job_finish and job_report. */
int job_run(Job *job, Error *error);
