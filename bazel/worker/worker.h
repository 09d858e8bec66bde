/* How Bazel starts a persistent worker for an action, and talks to it. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "bazel/worker/worker_protocol.pb-c.h"
#include "proto/action.pb-c.h"

typedef struct {
    Strings command;    /* that starts the worker */
    Strings arguments;  /* of a request for the action */
    Strings flag_files; /* the exec paths of the inputs that hold those */
    bool speaks_json;
} WorkerCall;

/* Fails if the action has no flag file, or one that cannot be read. */
int worker_call_of(Arena *arena, const Action *action, WorkerCall *out, Error *error);

/* Writes a request to the worker's standard input, and waits for its answer. NULL on failure. */
WorkResponse *worker_ask(Arena *arena, const WorkerCall *call, const WorkRequest *request,
                         int to_worker, int from_worker, Error *error);
