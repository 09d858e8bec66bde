/* A seccomp filter for the system calls that lead out of a sandbox in spite of its namespaces. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

typedef struct {
    /* Typing into a terminal (TIOCSTI, TIOCLINUX), which its shell would then obey. */
    bool typing;
    /* Sockets to a hypervisor, and adding keys to the caller's keyrings. */
    bool unshared_channels;
} ForbiddenCalls;

/* Applies to this process and its descendants. Does nothing if nothing is forbidden. */
int forbid_calls(ForbiddenCalls calls, Error *error);
