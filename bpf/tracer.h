/* What the Observer needs of a tracer. The steps are those of observer.h; any may be NULL. */
#pragma once

#include "bpf/observer.h"
#include "bpf/trace/resolver.h"

typedef struct Tracer Tracer;

typedef struct {
    const char *name; /* as in Trace.tracer */
    int (*watch)(Tracer *tracer, pid_t init, Error *error);
    int (*view)(Tracer *tracer, Error *error);
    int (*enter)(Tracer *tracer, Error *error);
    void (*drain)(Tracer *tracer, const struct pollfd polled[OBSERVER_DESCRIPTORS]);
    void (*finish)(Tracer *tracer);
    void (*close)(Tracer *tracer);
} TracerSteps;

/* What the Observer keeps for whichever tracer it has. */
typedef struct {
    Arena *arena;
    ObserverOptions options;
    Builder builder;
    SandboxView view; /* from the `view` step on */
} Watch;

/* The first member of each tracer's own structure. */
struct Tracer {
    const TracerSteps *steps;
    Watch *watch;
    int descriptors[OBSERVER_DESCRIPTORS]; /* to be polled for input, or -1 */
    int inherited;                         /* as observer_inherited_descriptor */
    bool lost_service;                     /* it failed for a reason that the next may not have */
};

/* Each returns NULL, and why, if its tracer cannot be had. */
Tracer *tracer_from_service(Watch *watch, Error *error);
Tracer *tracer_from_kernel(Watch *watch, Error *error);
Tracer *tracer_from_seccomp(Watch *watch, Error *error);
