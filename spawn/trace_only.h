/*
 * Runs a command on somebody else's machine, such as a remote worker, and only watches it.
 *
 * The command keeps the caller's folder, environment, streams, umask, process group and rights.
 * Nothing is written and no namespace is made. Where it cannot be traced it runs all the same, and
 * its Trace has a gap that says why.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/string_list.h"
#include "proto/record.pb-c.h"

typedef struct {
    const char *tracer; /* as in ObserverOptions */
    bool keeps_tail;    /* of what a failed command printed; see relay.h */
} TraceOnlyOptions;

typedef struct {
    const char *folder; /* the working directory */
    Trace *trace;
    Outcome *outcome; /* without its products and links */
    int64_t start_unix_micros, run_micros;
} TraceOnlyRun;

/* It fails only if no process can be made, or one of Spinney's own is killed. */
int trace_only_run(Arena *arena, const Strings *command, const TraceOnlyOptions *options,
                   TraceOnlyRun *out, Error *error);
