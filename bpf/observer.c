#include "bpf/observer.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "bpf/trace/leftovers.h"
#include "bpf/tracer.h"

struct Observer {
    Watch watch;
    Tracer *tracer;
    pid_t init;
    size_t tried;     /* of the choices */
    Strings refusals; /* why each of those could not be had */
};

#define NO_VIEW ((SandboxView){.root = -1, .mountinfo = -1})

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

/* Opens the next tracer that is wanted and can be had. Returns how it traces, or NULL. */
static const char *open_next(Observer *observer, const char *wanted)
{
    Arena *arena = observer->watch.arena;
    Strings *refusals = &observer->refusals;
    while (observer->tried < COUNT_OF(choices)) {
        size_t i = observer->tried++;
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

static int choose(Observer *observer, Error *error)
{
    Watch *watch = &observer->watch;
    Arena *arena = watch->arena;
    const char *wanted = watch->options.tracer ?: "auto";
    const char *choice = open_next(observer, wanted);
    const Strings *refusals = &observer->refusals;
    const char *causes = strings_join(arena, refusals->items, refusals->count, "; ");
    if (!choice) {
        choice = *causes ? "no tracer can be had" : "no tracer was wanted";
        observer->tracer = ARENA_NEW(arena, Tracer);
        *observer->tracer = (Tracer){&no_steps, watch, .descriptors = {-1, -1}, .inherited = -1};
        builder_gap(&watch->builder, GAP_NOT_TRACED, 1);
        if (!string_equal(wanted, "auto") && !string_equal(wanted, "none"))
            return error_set(error, ENOTSUP, "the %s tracer cannot be had: %s", wanted,
                             *causes ? causes : "there is no such tracer");
    }
    watch->builder.trace->tracer = observer->tracer->steps->name;
    watch->builder.trace->reason =
        arena_printf(arena, "%s%s%s", choice, *causes ? ": " : "", causes);
    return 0;
}

Observer *observer_open(Arena *arena, const ObserverOptions *options, Error *error)
{
    Observer *observer = ARENA_NEW(arena, Observer);
    Watch *watch = &observer->watch;
    *watch = (Watch){.arena = arena, .options = *options, .view = NO_VIEW};
    builder_start(&watch->builder, arena);
    if (choose(observer, error) < 0)
        return NULL;
    builder_gap(&watch->builder, GAP_SHARED_PROCESSES, options->shares_processes);
    return observer;
}

int observer_fall_back(Observer *observer, Error *error)
{
    if (!observer->tracer->lost_service)
        return -1;
    Arena *arena = observer->watch.arena;
    strings_add(arena, &observer->refusals, arena_string(arena, error->message));
    observer_close(observer);
    observer->watch.view = NO_VIEW;
    return choose(observer, error);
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

static void note_output_file(Watch *watch, int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    const char *link = arena_printf(watch->arena, "/proc/self/fd/%d", fd);
    const char *path = file_read_link(watch->arena, AT_FDCWD, link);
    if (!path)
        return;
    /* /proc marks a file that has lost its name, and the kernel program does not. */
    const char *mark = status.st_nlink ? NULL : strrchr(path, ' ');
    size_t length = mark ? (size_t)(mark - path) : strlen(path);
    strings_add(watch->arena, &watch->view.output_files, arena_bytes(watch->arena, path, length));
}

int observer_view(Observer *observer, const ObservedFiles *files, Error *error)
{
    Tracer *tracer = observer->tracer;
    Watch *watch = &observer->watch;
    if (!tracer->steps->view)
        return 0;
    /* This file must be opened while init lives. If that fails, its reader adds a gap. */
    const char *path = arena_printf(watch->arena, "/proc/%d/mountinfo", observer->init);
    watch->view.mountinfo = open(path, O_RDONLY | O_CLOEXEC);
    watch->view.root = files->root;
    watch->view.own_folder = files->own_folder;
    note_output_file(watch, files->streams[STDOUT_FILENO]);
    note_output_file(watch, files->streams[STDERR_FILENO]);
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

void observer_describe(const Observer *observer, struct pollfd polled[OBSERVER_DESCRIPTORS])
{
    for (size_t i = 0; i < OBSERVER_DESCRIPTORS; i++)
        polled[i] = (struct pollfd){.fd = observer->tracer->descriptors[i], .events = POLLIN};
}

void observer_drain(Observer *observer, const struct pollfd polled[OBSERVER_DESCRIPTORS])
{
    bool ready = false;
    for (size_t i = 0; i < OBSERVER_DESCRIPTORS; i++)
        ready |= polled[i].revents != 0;
    if (ready)
        observer->tracer->steps->drain(observer->tracer, polled);
}

void observer_note_leftovers(Observer *observer)
{
    Watch *watch = &observer->watch;
    if (watch->view.root >= 0)
        leftovers_add(watch->arena, watch->builder.trace, observer->init,
                      &watch->view.output_files);
}

Trace *observer_finish(Observer *observer)
{
    if (observer->tracer->steps->finish && observer->watch.view.root >= 0)
        observer->tracer->steps->finish(observer->tracer);
    fd_close(&observer->watch.view.mountinfo);
    return observer->watch.builder.trace;
}

void observer_close(Observer *observer)
{
    if (!observer)
        return;
    if (observer->tracer->steps->close)
        observer->tracer->steps->close(observer->tracer);
    fd_close(&observer->watch.view.mountinfo);
}
