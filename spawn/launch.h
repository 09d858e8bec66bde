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
#include "spawn/mount_plan.h"

typedef enum {
    SESSION_OWN,        /* a new session, with no terminal */
    SESSION_CALLERS,    /* the caller's terminal and process group */
    SESSION_FOREGROUND, /* the caller's terminal, and a process group that takes it over */
} Session;

typedef struct {
    Arena *arena;
    const Confinement *confinement;
    Observer *observer;
    const Forest *forest; /* NULL if none was staged */
    MountPlan mounts;     /* with namespaces */
    Strings writable;     /* without; free of links */
    Identity identity;
    bool isolated; /* as in PipelineOptions */

    const char *const *argv, *const *environment;
    const char *directory; /* as the sandbox sees it */
    int descriptors[3];
    Session session;
    bool keep_umask;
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
    if (confinement->host_name && *confinement->host_name)
        return confinement->host_name;
    return confinement->fake_hostname ? "localhost" : NULL;
}

static inline bool launch_uses_landlock(const Launch *launch)
{
    return launch->confinement->backend == CONFINEMENT__BACKEND__LANDLOCK &&
           launch->confinement->host != CONFINEMENT__HOST__WRITABLE;
}

/* The lives of init and of the command's process. `control` is their end of the socket. */
_Noreturn void init_main(const Launch *launch, int control);
_Noreturn void command_main(const Launch *launch, int control);
