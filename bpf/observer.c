#include "bpf/observer.h"

#include "base/string_list.h"

struct Observer {
    Arena *arena;
    Trace *trace;
};

Observer *observer_open(Arena *arena, const ObserverOptions *options, Error *error)
{
    const char *name = options->tracer ?: "auto";
    if (!string_equal(name, "auto") && !string_equal(name, "none")) {
        error_describe(error, ENOTSUP, "the %s tracer is not available", name);
        return NULL;
    }
    Gap *gap = ARENA_NEW(arena, Gap);
    *gap = (Gap)GAP__INIT;
    gap->kind = "not-traced";
    gap->count = 1;
    gap->detail = "The action ran without a tracer.";

    Observer *observer = ARENA_NEW(arena, Observer);
    *observer = (Observer){.arena = arena, .trace = ARENA_NEW(arena, Trace)};
    *observer->trace = (Trace)TRACE__INIT;
    observer->trace->tracer = "none";
    ARENA_PUSH(arena, observer->trace->gaps, observer->trace->n_gaps, gap);
    return observer;
}

int observer_watch(Observer *observer, pid_t init, Error *error)
{
    (void)observer, (void)init, (void)error;
    return 0;
}

int observer_view(Observer *observer, int root, Error *error)
{
    (void)observer, (void)root, (void)error;
    return 0;
}

int observer_inherited_descriptor(const Observer *observer)
{
    (void)observer;
    return -1;
}

int observer_enter(Observer *observer, Error *error)
{
    (void)observer, (void)error;
    return 0;
}

int observer_descriptor(const Observer *observer)
{
    (void)observer;
    return -1;
}

void observer_drain(Observer *observer)
{
    (void)observer;
}

Trace *observer_finish(Observer *observer)
{
    return observer->trace;
}

void observer_close(Observer *observer)
{
    (void)observer;
}
