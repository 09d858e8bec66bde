/*
 * seccomp shows a call before it is made, and never its result. This works the result out from the
 * files: what exists, its type, its permissions and its mount. Where that gives no reason to fail,
 * the call is taken to succeed, so that a doubt is an access too many and not one too few.
 */
#pragma once

#include "bpf/observer.h"
#include "bpf/seccomp/decode.h"
#include "bpf/trace/interpreter.h"

typedef struct {
    const Held *held;
    int view;
    const ObserverOptions *options;
    ino_t host_network; /* any other network namespace has only loopback */
} Circumstances;

/* Whether a lookup stopped at a folder that Spinney may not search, though the process may. */
bool forecast_is_blind(const Circumstances *at, const Target *target);

/* Each gives the errno that the call is about to get, or 0. */
int forecast_call(const Circumstances *at, const Call *call, const Target targets[2]);
int forecast_exec(const Circumstances *at, const Target *program, const Interpreters *interpreters);
