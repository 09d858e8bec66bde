/*
 * The one way in which an experiment runs an action.
 *
 * Such a run changes nothing outside its own sandbox and reaches nobody, whatever the action's
 * settings allow. The kernel enforces that (spawn/isolation.c), because a rerun may get further
 * than the run whose trace made it look harmless.
 *
 * A rerun has only the devices null, zero, full, random, urandom and its own terminals. In a
 * writable path it cannot rename an existing folder, or change a file of another owner or group. A
 * folder on a file system that cannot be an overlay's layer, such as FAT, is absent.
 */
#pragma once

#include "audit/experiment/compare/snapshot.h"
#include "audit/job/job.h"
#include "forest/sandbox_folder.h"

/* Why an action is not to be run again. `detail` is NULL if nothing is against it. */
typedef struct {
    Verification__Skip kind;
    const char *detail;
} Obstacle;

/* What is known before any run: it has no sandbox, or is tagged as needing the network. */
Obstacle rerun_obstacle_of_settings(const Action *action, const Confinement *confinement);

/* That, and what the Record's own run showed. `diagnosis` is the Record's. */
Obstacle rerun_obstacle(const Record *record, const Diagnosis *diagnosis);

/* "it uses the network (10.0.0.1:80)", or NULL. */
const char *obstacle_in_words(Arena *arena, Obstacle obstacle);

/* A copy of the Record's settings, for a new sandbox. Staging changes those that it is given. */
Confinement *rerun_confinement(Arena *arena, const Record *record);

/* A zeroed one suits an action whose outputs are in its execroot. */
typedef struct {
    const Rules *rules;
    const char *tracer;       /* for discovery; NULL for the best one */
    const char *sandbox_base; /* NULL for the default */
    const char *outputs;      /* where the Record's run left its outputs; NULL for its execroot */
} RerunOptions;

typedef enum {
    RERUN_SUCCEEDED,
    RERUN_FAILED,
    RERUN_TIMED_OUT,
    RERUN_NOT_RUN, /* the sandbox could not be made as it was asked for */
} RerunEnding;

/* One run, and what it made. */
typedef struct {
    RerunEnding ending;
    const char *obstacle;   /* for RERUN_NOT_RUN */
    const char *output;     /* the end of what it printed, if it failed; else "" */
    Snapshot outputs;       /* empty for a test, and after a failure */
    int64_t started, ended; /* seconds since 1970 */
} Rerun;

/* The reruns that one experiment makes of a recorded action. */
typedef struct {
    Arena *arena;
    Record *record;
    const Diagnosis *diagnosis; /* of the Record */
    const RerunOptions *options;
    bool is_test; /* only its result counts, and not its log */
    Rerun first;  /* the Record's own run */
    uint32_t runs;
    SandboxFolder scratch; /* holds the outputs of every rerun */
} RerunSeries;

/* The caller sets its `diagnosis`. */
RerunSeries rerun_series_new(Arena *arena, Record *record, const RerunOptions *options);
void rerun_series_close(RerunSeries *series);

/*
 * A silent, isolated Job for the Record's action. It has a time limit: cut off from the host, an
 * action may wait for ever. It fails to start if the host cannot isolate it.
 */
Job rerun_job(const RerunSeries *series);

/* Prepares to compare the results of reruns. Fails if an input has changed since the Record. */
int rerun_series_open(RerunSeries *series, Error *error);

/* Makes one rerun differ from the Record's run. It is called in the process that runs it. */
typedef int RerunChanger(const void *context, Job *job, Error *error);

/* Runs the action once, untraced, from a child process. The caller has no other thread. */
Rerun *rerun_series_run(RerunSeries *series, RerunChanger *change, const void *context);

/* Frees the disk that a rerun's outputs take. Their digests remain. */
void rerun_discard(Arena *arena, const Rerun *rerun);

/* Whether one failed and the other did not, or their outputs differ. */
bool reruns_differ(Arena *arena, const Rerun *a, const Rerun *b);
