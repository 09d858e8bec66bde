/* A call in which seccomp holds a thread: what its arguments are, and what its result will be. */
#pragma once

#include "bpf/seccomp/tasks.h"
#include "bpf/trace/accesses.h"

typedef struct {
    Arena *arena; /* of this one call */
    const Observer *observer;
    ino_t host_network; /* any other network namespace has only loopback */
    Task *task;
    uint64_t arguments[1 + SYSCALL_ARGUMENTS]; /* from 1, as the table counts them; [0] is 0 */
} Held;

/* A file in the thread's folder of /proc, or NULL with errno set. */
static inline const char *held_file(const Held *held, const char *name)
{
    return proc_read_at(held->arena, held->task->folder, name);
}

/* Fills in the flags and operands. Returns 1, or 0 if the call names nothing, or -1 with errno. */
int decode_operands(const Held *held, Call *call);

/* The same for a call's addresses, of which sendmmsg has several. */
size_t decode_address_count(const Held *held, const Call *call);
int decode_address(const Held *held, size_t index, Call *call);

/* Once a bind or a listen has succeeded: fills in the port, if the socket has one. */
void decode_bound_port(const Held *held, Call *call);

/* The first arguments of an exec, each with its NUL. A script knows itself by `script`. */
Text decode_arguments(const Held *held, const Call *call, const char *script);

/* The name of the program as the kernel would give it, which for execveat is in /dev/fd. */
const char *decode_program(const Held *held, const Call *call);

/* Whether a lookup stopped at a folder that Spinney may not search, though the process may. */
bool forecast_is_blind(const Held *held, const Target *target);

/* Each gives the errno that the call is about to get, or 0. */
int forecast_call(const Held *held, const Call *call, const Target targets[2]);
int forecast_exec(const Held *held, const Target *program, const Interpreters *interpreters);
