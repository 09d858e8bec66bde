/* The inside of an Observer, which it shares with whichever tracer it has. */
#pragma once

#include "bpf/observer.h"
#include "bpf/trace/builder.h"

/* These are the steps of observer.h. Any may be NULL. */
typedef struct {
    const char *name; /* as in Trace.tracer */
    int (*watch)(Observer *observer, Error *error);
    int (*view)(Observer *observer, Error *error);
    int (*enter)(Observer *observer, Error *error);
    void (*drain)(Observer *observer, const struct pollfd polled[OBSERVER_DESCRIPTORS]);
    void (*finish)(Observer *observer);
    void (*close)(Observer *observer);
} TracerSteps;

struct Observer {
    Arena *arena;
    ObserverOptions options;
    Builder builder;
    size_t tried;     /* of the tracers */
    Strings refusals; /* why each of those could not be had */

    /* The tracer sets these. The Observer closes the descriptors. */
    const TracerSteps *steps;
    void *tracer;
    int descriptors[OBSERVER_DESCRIPTORS]; /* to be polled for input, or -1 */
    int inherited;                         /* as observer_inherited_descriptor */
    bool lost_service;                     /* it failed for a reason that the next may not have */

    pid_t init; /* from the `watch` step on, and the rest from the `view` step on */
    int root;   /* lent */
    int mountinfo;
    const char *own_folder;
    /* The host's paths of standard output and error, where those are files. The caller chose them,
     * so a name that leads there through /proc/PID/fd is resolved no further than that link. */
    Strings output_files;
};

/* Each becomes the Observer's tracer, or says why it cannot. */
int tracer_from_service(Observer *observer, Error *error);
int tracer_from_kernel(Observer *observer, Error *error);
int tracer_from_seccomp(Observer *observer, Error *error);

static inline void observer_gap(Observer *observer, GapKind kind)
{
    builder_gap(&observer->builder, kind, 1);
}
