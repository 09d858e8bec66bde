#include "bpf/tracer.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"

/* In order of preference. */
static const struct {
    const char *tracer, *way;
    int (*open)(Observer *observer, Error *error);
} choices[] = {
    {"ebpf", "traced through the tracer service", tracer_from_service},
    {"ebpf", "traced by loading eBPF directly", tracer_from_kernel},
    {"seccomp", "traced with seccomp", tracer_from_seccomp},
};

static const TracerSteps no_steps = {.name = "none"};

/* Opens the next tracer that is wanted and can be had. Returns how it traces, or NULL. */
static const char *open_next(Observer *observer, const char *wanted)
{
    while (observer->tried < COUNT_OF(choices)) {
        size_t i = observer->tried++;
        if (!string_equal(wanted, "auto") && !string_equal(wanted, choices[i].tracer))
            continue;
        Error refusal;
        if (choices[i].open(observer, &refusal) == 0)
            return choices[i].way;
        if (!strings_contain(observer->refusals, refusal.message))
            strings_addf(observer->arena, &observer->refusals, "%s", refusal.message);
    }
    return NULL;
}

static int choose(Observer *observer, Error *error)
{
    observer->steps = &no_steps;
    observer->descriptors[0] = observer->descriptors[1] = observer->inherited = -1;
    observer->root = observer->mountinfo = -1;
    const char *wanted = observer->options.tracer ?: "auto";
    const char *choice = open_next(observer, wanted);
    const char *causes = strings_join(observer->arena, observer->refusals, "; ");
    if (!choice) {
        choice = *causes ? "no tracer can be had" : "no tracer was wanted";
        observer_gap(observer, GAP_NOT_TRACED);
        if (!string_equal(wanted, "auto") && !string_equal(wanted, "none"))
            return error_set(error, ENOTSUP, "the %s tracer cannot be had: %s", wanted,
                             *causes ? causes : "there is no such tracer");
    }
    Trace *trace = observer->builder.trace;
    trace->tracer = observer->steps->name;
    trace->reason = arena_printf(observer->arena, "%s%s%s", choice, *causes ? ": " : "", causes);
    return 0;
}

Observer *observer_open(Arena *arena, const ObserverOptions *options, Error *error)
{
    Observer *observer = ARENA_NEW(arena, Observer);
    *observer = (Observer){.arena = arena, .options = *options, .builder = builder_new(arena)};
    if (choose(observer, error) < 0)
        return NULL;
    if (options->shares_processes)
        observer_gap(observer, GAP_SHARED_PROCESSES);
    return observer;
}

int observer_fall_back(Observer *observer, Error *error)
{
    if (!observer->lost_service)
        return -1;
    observer->lost_service = false;
    strings_addf(observer->arena, &observer->refusals, "%s", error->message);
    observer_close(observer);
    return choose(observer, error);
}

const Trace *observer_choice(const Observer *observer)
{
    return observer->builder.trace;
}

int observer_watch(Observer *observer, pid_t init, Error *error)
{
    observer->init = init;
    fd_close(&observer->inherited);
    return observer->steps->watch ? observer->steps->watch(observer, error) : 0;
}

static void note_output_file(Observer *observer, int fd)
{
    Arena *arena = observer->arena;
    struct stat status;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    const char *path = file_read_link(arena, AT_FDCWD, arena_printf(arena, "/proc/self/fd/%d", fd));
    /* /proc marks a file that has lost its name, and the kernel program does not. */
    const char *mark = path && !status.st_nlink ? strrchr(path, ' ') : NULL;
    if (path)
        strings_add(arena, &observer->output_files,
                    mark ? arena_bytes(arena, path, mark - path) : path);
}

int observer_view(Observer *observer, int root, const int streams[3], const char *own_folder,
                  Error *error)
{
    if (!observer->steps->view)
        return 0;
    /* This file must be opened while init lives. If that fails, its reader adds a gap. */
    const char *path = arena_printf(observer->arena, "/proc/%d/mountinfo", observer->init);
    observer->mountinfo = open(path, O_RDONLY | O_CLOEXEC);
    observer->root = root;
    observer->own_folder = own_folder;
    observer->output_files = (Strings){0};
    note_output_file(observer, streams[STDOUT_FILENO]);
    note_output_file(observer, streams[STDERR_FILENO]);
    return observer->steps->view(observer, error);
}

int observer_inherited_descriptor(const Observer *observer)
{
    return observer->inherited;
}

int observer_enter(Observer *observer, Error *error)
{
    return observer->steps->enter ? observer->steps->enter(observer, error) : 0;
}

void observer_describe(const Observer *observer, struct pollfd polled[OBSERVER_DESCRIPTORS])
{
    for (size_t i = 0; i < OBSERVER_DESCRIPTORS; i++)
        polled[i] = (struct pollfd){.fd = observer->descriptors[i], .events = POLLIN};
}

void observer_drain(Observer *observer, const struct pollfd polled[OBSERVER_DESCRIPTORS])
{
    if (polled[0].revents || polled[1].revents)
        observer->steps->drain(observer, polled);
}

Trace *observer_finish(Observer *observer)
{
    if (observer->steps->finish)
        observer->steps->finish(observer);
    fd_close(&observer->mountinfo);
    return observer->builder.trace;
}

void observer_close(Observer *observer)
{
    if (!observer)
        return;
    if (observer->steps->close)
        observer->steps->close(observer);
    observer->steps = &no_steps;
    fd_close(&observer->descriptors[0]);
    fd_close(&observer->descriptors[1]);
    fd_close(&observer->inherited);
    fd_close(&observer->mountinfo);
}
