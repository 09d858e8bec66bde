/*
 * One Action from end to end: the policy, the pipeline, the diagnosis and the Record's files.
 *
 *     Job job = {.arena = arena, .options = &options, .action = action};
 *     if (job_start(&job, error) < 0)
 *         return -1;
 *     job_finish(&job, true);
 *
 * The steps are separate calls, so that a caller can act between them.
 */
#pragma once

#include "audit/frontend.h"
#include "diagnosis/diagnose.h"
#include "spawn/pipeline.h"
#include "spawn/policy/policy.h"

/* Statuses that stand in for the command's own. */
enum {
    JOB_FAIL_ON_MET = 123,
    JOB_SPINNEY_FAILED = 125,
};

/* A zeroed one runs an action in the usual way, and stores nothing. */
typedef struct {
    const char *record;  /* a file for the Record */
    const char *records; /* a folder of records to store it in */
    const char *fail_on; /* "error" or "warning" */
    bool thorough;       /* also find the unused inputs and the host's packages */
    PipelineOptions pipeline;
    PolicyFlags policy;
} JobOptions;

typedef struct {
    Arena *arena;
    const Frontend *frontend;
    JobOptions *options;
    Action *action;      /* settled */
    PolicyResult policy; /* job_start resolves it, unless the caller has set its confinement */

    Pipeline *pipeline;
    Record *record;          /* from job_start on */
    const char *output_root; /* from job_collect on: where the outputs now lie */
    Diagnosis *diagnosis;    /* from job_diagnose on */
    const char *record_path; /* from job_save on, if it was stored */
} Job;

#define job_notice(job, ...) frontend_notice((job)->frontend, (job)->arena, __VA_ARGS__)

/* Applies the policy, stages and runs. On failure nothing is left to clean up. */
int job_start(Job *job, Error *error);

/* Moves the outputs into place. A failure is Spinney's own, and goes into the Record's outcome. */
void job_collect(Job *job);

void job_dispose(Job *job);

/* The first call surveys the files. Call it again once an experiment has added to the Record. */
void job_diagnose(Job *job);

/* Those three, the first only if `collect`. The last two may also come in the other order. */
void job_finish(Job *job, bool collect);

/* Writes the Record where the options ask for it. */
int job_save(Job *job, Error *error);

/*
 * Clears the place of an action's Record in a folder. A test that fails may run again in one build,
 * and each attempt counts: for attempt 0, all that earlier builds left is removed, and for a later
 * one, the Record of the attempt before it gets a name of its own.
 */
void attempts_make_way(Arena *arena, const Action *action, const char *folder, uint32_t attempt);

/* The exit status of `run` and `exec`. */
int job_status(const Job *job);
