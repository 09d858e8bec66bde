/*
 * The one way in which an Action runs: stage, run, collect, dispose.
 *
 * The four are separate calls, so that a caller can act between them, as Bazel's dynamic execution
 * must before outputs are collected. Each adds to the Record, which lives in the arena. Whatever
 * fails, pipeline_dispose may follow; if the caller is killed, no process is left, and a later run
 * sweeps up the files. The sandbox is also ended if the caller's own parent process dies.
 */
#pragma once

#include "base/error.h"
#include "base/memo.h"
#include "proto/record.pb-c.h"

typedef struct Pipeline Pipeline;

typedef enum {
    /* A new forest is staged, and its outputs are collected. */
    PLACE_FOREST,
    /* The command runs in `directory`, which is writable only if the Confinement says so. */
    PLACE_IN_PLACE,
    /* `directory` is a forest that somebody else made. It is writable; outputs stay in it. */
    PLACE_ADOPTED,
    /*
     * The action runs in its shared execroot, as under Bazel's `local`, which is writable. Nothing
     * is staged, not even inline content or the outputs' folders. Outputs are inspected where
     * they lie, and stay there.
     */
    PLACE_UNSANDBOXED,
} Place;

typedef enum {
    /* A session of its own, with no terminal. Output is passed on, and its tail is kept. */
    STREAMS_CAPTURED,
    /* The caller's own streams, terminal and process group, as for any other command. */
    STREAMS_SHARED,
    /* The caller's streams, and the terminal's foreground: for an interactive shell. */
    STREAMS_INTERACTIVE,
} Streams;

/*
 * Conditions that an experiment changes, alone or together. A zeroed one changes nothing. They
 * are for PLACE_FOREST, and the paths need namespaces. If one cannot be had, pipeline_stage fails
 * with ENOTSUP.
 */
typedef struct {
    /* Where the command sees its execroot: in a top-level folder that the host lacks. */
    const char *exec_root;
    /*
     * Another such folder, "/mirror". Links to inputs then lead to /mirror/WORKSPACE/... and
     * /mirror/OUTPUT_BASE/..., where the same files are shown. Real files have no use for it.
     */
    const char *mirror;
    /* Real files in place of links, with their sources' own modes and times. */
    bool real_files;
    /* These two also give real files, and never touch the sources: see FileChanges. */
    bool reversed_times;
    bool other_modes;
    /* Host paths that give ENOENT. Nothing new can be made in the folders that held them. */
    Strings absent;
} RunVariation;

/* A zeroed one runs an action in the usual way. */
typedef struct {
    Place place;
    const char *directory; /* absolute, on the host; for PLACE_IN_PLACE and PLACE_ADOPTED */
    /*
     * With an absent host: a folder that becomes the root, in place of an empty one. It is cut
     * from the front of `directory`. This is the -h of Bazel's linux-sandbox.
     */
    const char *root;
    const char *sandbox_base; /* NULL for the default; made if absent */
    bool keep;                /* leave a plain forest behind, for inspection */
    bool dispose_later;       /* a sandbox with many files is removed by a detached process */
    bool reuse_forests;       /* see forest/spare.c */
    /*
     * The command changes nothing outside its sandbox and reaches nobody, whatever its Confinement
     * allows: see isolation.c. The Record still shows the Confinement and its mounts. This takes
     * PLACE_FOREST and namespaces, or pipeline_stage fails with ENOTSUP.
     */
    bool isolated;
    const char *output_root; /* where outputs go, in place of the Action's execroot */
    RunVariation variation;
    /* Names the action's Bazel command, all of whose actions share a Memo. May be NULL. */
    const char *build_id;

    const char *tracer; /* as in ObserverOptions */
    const char *tracer_socket;

    Streams streams;
    /* Its standard input, output and error; NULL for our own. An input of -1 is an empty pipe. */
    const int *descriptors;
    bool silent;            /* it reads an empty pipe and writes to /dev/null instead */
    bool exact_environment; /* do not add TMPDIR */
    int64_t grace_millis;   /* from SIGTERM to SIGKILL; 0 for 15 seconds, negative for none */
    bool interrupt_as_term; /* pass SIGINT on as SIGTERM */
} PipelineOptions;

/*
 * Checks the Action's paths, chooses the tracer, and stages the inputs. `action` has been settled,
 * and becomes the Record's. A refused Action leaves nothing written. NULL on failure.
 */
Pipeline *pipeline_stage(Arena *arena, Action *action, Confinement *confinement,
                         const PipelineOptions *options, Error *error);

/*
 * Runs the command until all of its processes are gone. SIGTERM, SIGINT, SIGHUP and SIGQUIT are
 * passed on, and a second one kills. A command that fails, times out or cannot be started is no
 * error: the Record's outcome says so. It is one if the command may have seen damaged or
 * outdated inputs.
 */
int pipeline_run(Pipeline *pipeline, Error *error);

/* Moves the outputs into place, also those of a command that failed. Skip it to discard them. */
int pipeline_collect(Pipeline *pipeline, Error *error);

/* Removes the sandbox, unless it is to be kept. Takes NULL. */
int pipeline_dispose(Pipeline *pipeline, Error *error);

/* What a Record has as its `home`. */
const char *pipeline_home(Arena *arena);

/* The Record so far. Its survey and ruling are empty: they are for the caller to fill in. */
Record *pipeline_record(const Pipeline *pipeline);

/* The memo of the action's build, until disposal; or NULL. Takes NULL. */
const Memo *pipeline_memo(const Pipeline *pipeline);
