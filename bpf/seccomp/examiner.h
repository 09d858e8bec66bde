/* Turns the calls that seccomp holds into the Trace: reads, resolves and forecasts each. */
#pragma once

#include "bpf/seccomp/filter.h"
#include "bpf/seccomp/held.h"

typedef struct {
    Observer *observer;
    Arena scratch; /* for what lasts only as long as one call */
    Tasks tasks;
    Resolver resolver;
    ino_t sandbox_mounts, host_network;
    bool rearranged;   /* some process has changed its root or its mounts */
    bool moved_folder; /* or renamed a folder, which may be above a working directory */
} Examiner;

/* Call it once the Observer has its view. */
int examiner_start(Examiner *examiner, Arena *arena, Observer *observer, Error *error);
void examiner_close(Examiner *examiner);

/* Adds a held call with a forecast of its result. False if its thread could not be found. */
bool examiner_add(Examiner *examiner, pid_t thread, const RawCall *call);

/* Whether a call binds something other than a path, so that no forecast can be trusted. */
bool examiner_needs_result(Examiner *examiner, pid_t thread, const RawCall *call);

/* Adds such a call once it has returned, while its thread is stopped. */
void examiner_add_returned(Examiner *examiner, pid_t thread, const RawCall *call, long result);

/* Whether a call could wait for somebody else: it uses a socket, or opens a FIFO. */
bool examiner_may_block(Examiner *examiner, pid_t thread, const RawCall *call);
