/*
 * What the three processes of a sandbox share.
 *
 *   supervisor   Spinney itself, outside. It keeps the time, relays output and drains the tracer.
 *   init         its child, PID 1 of the sandbox. It makes the mounts, and reaps.
 *   command      init's child.
 *
 * The supervisor and init talk over a socket, so each also learns at once if the other dies:
 *
 *   init: READY (with the root), or FAILED     supervisor: START, then any number of SIGNAL
 *   init: OUTLIVED, if processes remain        supervisor: SIGNAL, once it has noted them
 *   init: ENDED                                supervisor: closes the socket, and init exits
 *
 * Init outlives the command so that the tracer can still resolve paths in its mounts.
 */
#pragma once

#include <sys/resource.h>

#include "bpf/observer.h"
#include "forest/forest.h"
#include "spawn/identity.h"
#include "spawn/mounts.h"
#include "spawn/pipeline.h"

typedef enum {
    SESSION_OWN,        /* a new session, with no terminal */
    SESSION_CALLERS,    /* the caller's terminal and process group */
    SESSION_FOREGROUND, /* the caller's terminal, and a process group that takes it over */
} Session;

/* Everything that init and the command need. It is worked out before either exists. */
typedef struct {
    Arena *arena;
    PipelineOptions options;
    const Confinement *confinement;
    Observer *observer;

    Forest *forest;          /* NULL if none was staged */
    const char *place;       /* the execroot, or else the working directory, on the host */
    const char *directory;   /* the same, as the sandbox sees it */
    const char *private_tmp; /* the host's folder that is to be /tmp, or NULL */
    Strings mirrored;        /* folders that are shown again beneath the RunVariation's mirror */
    MountPlan mounts;
    Strings writable; /* for Landlock; free of links */
    Identity identity;

    const char *const *argv, *const *environment;
    int descriptors[3];
    Session session;
    bool keep_umask;
    uint64_t timeout_millis; /* 0 for none */
} Launch;

typedef enum {
    MESSAGE_MAPPED, /* from the supervisor, first of all, if it writes uid_map and gid_map */
    MESSAGE_READY,
    MESSAGE_FAILED,
    MESSAGE_FOREST_FAILED, /* only the forest's mount did; a plain forest may work */
    MESSAGE_START,
    MESSAGE_SIGNAL,
    MESSAGE_NOT_STARTED, /* from the command's process, after a failed exec */
    MESSAGE_OUTLIVED,
    MESSAGE_ENDED,
} ControlKind;

typedef struct {
    ControlKind kind;
    int number; /* a signal, or a status from waitpid */
    struct rusage usage;
    Error error;
} ControlMessage;

static inline bool launch_has_namespaces(const Launch *launch)
{
    return launch->confinement->backend == CONFINEMENT__BACKEND__NAMESPACES;
}

static inline bool launch_has_pid_namespace(const Launch *launch)
{
    return launch_has_namespaces(launch) && !launch->confinement->share_processes;
}

/* NULL if the sandbox is to have the host's. */
static inline const char *launch_host_name(const Launch *launch)
{
    const Confinement *confinement = launch->confinement;
    if (*confinement->host_name)
        return confinement->host_name;
    return confinement->fake_hostname ? "localhost" : NULL;
}

static inline bool launch_uses_landlock(const Launch *launch)
{
    return launch->confinement->backend == CONFINEMENT__BACKEND__LANDLOCK &&
           launch->confinement->host != CONFINEMENT__HOST__WRITABLE;
}

/* Planning, in this order. The first refuses, with ENOTSUP, what this place or backend lacks. */
int presenting_check(const Record *record, const PipelineOptions *options, Error *error);

/*
 * Changes `confinement` to what Landlock really enforces, noting each change as a Setting of the
 * layer "backend". Settings that hide or replace paths cannot be had at all, and are refused.
 */
int landlock_adapt(Arena *arena, Confinement *confinement, Error *error);

/* Stages the plan, if the place calls for that, and describes it in the Record's presentation. */
int presenting_stage(Launch *launch, Record *record, const Plan *plan, const SandboxFolder *folder,
                     const Memo *memo, Error *error);

/* Fills in the rest of `launch`, and the Record's mounts. */
int launch_plan(Launch *launch, Record *record, const Inputs *entries, Error *error);

/* One of these fills in `launch->mounts`. The second lists only what is writable. */
int mount_plan_make(Launch *launch, const Record *record, const Inputs *entries, Error *error);
void landlock_plan(Launch *launch);

/*
 * Init enters the sandbox's mounts, network and host name, and gets its root. On failure the
 * message is the one for the supervisor.
 */
int namespaces_enter(const Launch *launch, ControlMessage *failure);

/*
 * If a host refuses to create user namespaces, or the first use of a capability within them, these
 * rewrite the error to say why, and what its administrator can do. They return -1.
 */
int refusal_of_namespaces(Arena *arena, Error *error);
int refusal_of_capabilities(Arena *arena, Error *error);

/* These restrict the calling process and its descendants. */
int forbid_calls(const Launch *launch, Error *error);
int landlock_restrict(const Launch *launch, Error *error);

/* Makes the caller's process group the foreground one of the terminal `fd`, if it is one. */
void terminal_take_foreground(int fd);

/* The lives of init and of the command's process. `control` is their end of the socket. */
_Noreturn void init_main(const Launch *launch, int control);
_Noreturn void command_main(const Launch *launch, int control);
