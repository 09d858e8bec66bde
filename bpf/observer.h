/*
 * Watches one sandbox and produces its Trace, with whichever tracer can be had.
 *
 * The supervisor calls, in order:
 *   observer_open      before it starts the sandbox's init;
 *   observer_watch     as soon as init exists, while init is still making its mounts;
 *   observer_view      once the mounts are made, before the command starts;
 *   observer_describe  before each poll, and observer_drain after it;
 *   observer_finish    when the command has ended, while its files are still in place;
 *   observer_close.
 * Between its fork and its exec, the command's own process calls observer_enter. The Trace begins
 * with that exec, whether or not it succeeds, and holds nothing that init does.
 *
 * From observer_view until observer_close the seccomp tracer blocks SIGCHLD and reads it from a
 * signalfd, so no other thread may leave that signal unblocked.
 *
 * A tracer cannot tell when one of the following happens, so none of them makes a gap:
 *   - A thread changes a name, a descriptor or the working directory while another's call uses it.
 *   - eBPF shows a probe through a link at the link's own path, if the link was neither an input
 *     nor made by the action, and the action later removed it. Opens are not affected.
 *   - eBPF shows the middle of a chain of #! scripts as read and not as run, if the first script
 *     was later removed.
 *   - For io_uring, eBPF lacks the port of a bind until the socket listens, and does not know
 *     whether an open into one of the ring's own slots created its file.
 *   - seccomp sees the real result only of bind and listen. A failure that forecast.c cannot
 *     foresee, such as a full disk or a remote host's refusal, appears as a success, and a program
 *     that runs through binfmt_misc appears to fail with ENOEXEC.
 *   - seccomp shows a process as a child of the command if its parent was killed before its first
 *     traced call.
 */
#pragma once

#include <poll.h>

#include "base/error.h"
#include "base/string_list.h"
#include "proto/trace.pb-c.h"

typedef struct Observer Observer;

enum {
    OBSERVER_DESCRIPTORS = 2
};

typedef struct {
    const char *tracer; /* "auto", "ebpf", "seccomp" or "none"; NULL is "auto" */
    const char *socket; /* of the tracer service; NULL for the usual places */
    /* The sandbox has no namespaces at all. */
    bool without_namespaces;
    /* It has no PID namespace, and its processes must keep working after the command has ended. */
    bool shares_processes;
    /* Where Landlock lets it write, free of links; NULL if mounts decide that, or nothing does. */
    const Strings *writable;
    /*
     * The target of the link that was staged at an absolute path, or NULL. It is asked only about
     * names that the action removed, which can no longer be read. May be NULL.
     */
    const char *(*staged_link)(void *context, const char *path);
    /* Whether a folder is in an overlay's lower layer, and so cannot be renamed. May be NULL. */
    bool (*is_shared_folder)(void *context, const char *path);
    void *context;
} ObserverOptions;

/* Chooses the tracer. One that was asked for by name and cannot be had is an error. */
Observer *observer_open(Arena *arena, const ObserverOptions *options, Error *error);

/* The Trace so far, which names the tracer and the reason for it from observer_open on. */
const Trace *observer_choice(const Observer *observer);

/* `init` is the supervisor's child, and the ancestor of all that is to be watched. */
int observer_watch(Observer *observer, pid_t init, Error *error);

/*
 * Lends the sandbox's `root` until observer_finish returns. Lookups from it see the sandbox's
 * mounts, even after the last process has gone. The command gets `streams` as 0, 1 and 2. Nobody
 * else changes `own_folder`, which may be NULL.
 */
int observer_view(Observer *observer, int root, const int streams[3], const char *own_folder,
                  Error *error);

/*
 * After observer_watch or observer_view has failed with `error`: if the tracer service was the
 * cause, chooses the next tracer and returns 0, and the supervisor starts again with a new init.
 */
int observer_fall_back(Observer *observer, Error *error);

/* The one descriptor that init must keep open for observer_enter, or -1. It is close-on-exec. */
int observer_inherited_descriptor(const Observer *observer);

/* Called with no_new_privs set. Nothing but exec may follow. */
int observer_enter(Observer *observer, Error *error);

/* Says what poll is to wait for. */
void observer_describe(const Observer *observer, struct pollfd polled[OBSERVER_DESCRIPTORS]);

/* Takes in what poll found, without blocking. What goes wrong becomes a gap in the Trace. */
void observer_drain(Observer *observer, const struct pollfd polled[OBSERVER_DESCRIPTORS]);

/* Notes the processes that have outlived the command, before they are killed. */
void observer_note_leftovers(Observer *observer);

/* The Trace lives in the arena. */
Trace *observer_finish(Observer *observer);

/* Takes NULL, and an observer at any stage. Call it before waiting for an init that was killed. */
void observer_close(Observer *observer);
