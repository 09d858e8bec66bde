#include "bpf/observer.h"

#include <fcntl.h>

#include "bpf/tracer.h"

struct Observer {
    Watch watch;
    Tracer *tracer;
    pid_t init;
};

/* In order of preference. */
static const struct {
    const char *tracer, *way;
    Tracer *(*open)(Watch *watch, Error *error);
} choices[] = {
    {"ebpf", "through the tracer service", tracer_from_service},
    {"ebpf", "by loading eBPF directly", tracer_from_kernel},
    {"seccomp", "with seccomp", tracer_from_seccomp},
};

static const TracerSteps no_steps = {.name = "none"};

/* Leaves the causes of what could not be had in `refusals`. */
static const char *choose(Observer *observer, const char *wanted, Strings *refusals)
{
    Arena *arena = observer->watch.arena;
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (!string_equal(wanted, "auto") && !string_equal(wanted, choices[i].tracer))
            continue;
        Error refusal;
        observer->tracer = choices[i].open(&observer->watch, &refusal);
        if (observer->tracer)
            return arena_printf(arena, "traced %s", choices[i].way);
        if (!strings_contain(refusals->items, refusals->count, refusal.message))
            strings_add(arena, refusals, arena_string(arena, refusal.message));
    }
    return NULL;
}

Observer *observer_open(Arena *arena, const ObserverOptions *options, Error *error)
{
    Observer *observer = ARENA_NEW(arena, Observer);
    Watch *watch = &observer->watch;
    *watch = (Watch){.arena = arena, .options = *options, .view = -1, .mountinfo = -1};
    builder_start(&watch->builder, arena);

    const char *wanted = options->tracer ?: "auto";
    Strings refusals = {0};
    const char *choice = choose(observer, wanted, &refusals);
    const char *causes = strings_join(arena, refusals.items, refusals.count, "; ");
    if (!choice && !string_equal(wanted, "auto") && !string_equal(wanted, "none")) {
        error_describe(error, ENOTSUP, "the %s tracer cannot be had: %s", wanted,
                       *causes ? causes : "there is no such tracer");
        return NULL;
    }
    if (!choice) {
        choice = *causes ? "no tracer can be had" : "no tracer was wanted";
        observer->tracer = ARENA_NEW(arena, Tracer);
        *observer->tracer = (Tracer){&no_steps, watch, -1, -1};
        builder_gap(&watch->builder, GAP_NOT_TRACED, 1);
    }
    builder_gap(&watch->builder, GAP_SHARED_PROCESSES, options->shares_processes);
    watch->builder.trace->tracer = observer->tracer->steps->name;
    watch->builder.trace->reason =
        arena_printf(arena, "%s%s%s", choice, *causes ? ": " : "", causes);
    return observer;
}

const Trace *observer_choice(const Observer *observer)
{
    return observer->watch.builder.trace;
}

int observer_watch(Observer *observer, pid_t init, Error *error)
{
    Tracer *tracer = observer->tracer;
    observer->init = init;
    return tracer->steps->watch ? tracer->steps->watch(tracer, init, error) : 0;
}

int observer_view(Observer *observer, int root, Error *error)
{
    Tracer *tracer = observer->tracer;
    Watch *watch = &observer->watch;
    if (!tracer->steps->view)
        return 0;
    /* It must be opened while init lives. Whoever finds that it could not be adds a gap. */
    const char *path = arena_printf(watch->arena, "/proc/%d/mountinfo", observer->init);
    watch->mountinfo = open(path, O_RDONLY | O_CLOEXEC);
    watch->view = root;
    return tracer->steps->view(tracer, error);
}

int observer_inherited_descriptor(const Observer *observer)
{
    return observer->tracer->inherited;
}

int observer_enter(Observer *observer, Error *error)
{
    Tracer *tracer = observer->tracer;
    return tracer->steps->enter ? tracer->steps->enter(tracer, error) : 0;
}

int observer_descriptor(const Observer *observer)
{
    return observer->tracer->descriptor;
}

void observer_drain(Observer *observer)
{
    if (observer->tracer->steps->drain)
        observer->tracer->steps->drain(observer->tracer);
}

Trace *observer_finish(Observer *observer)
{
    if (observer->tracer->steps->finish && observer->watch.view >= 0)
        observer->tracer->steps->finish(observer->tracer);
    fd_close(&observer->watch.mountinfo);
    return observer->watch.builder.trace;
}

void observer_close(Observer *observer)
{
    if (!observer)
        return;
    if (observer->tracer->steps->close)
        observer->tracer->steps->close(observer->tracer);
    fd_close(&observer->watch.mountinfo);
}
