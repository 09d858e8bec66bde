/* Reads the arguments of a call out of the process that is held in it. Failures set errno. */
#pragma once

#include "bpf/seccomp/tasks.h"

typedef struct {
    Arena *arena; /* of this one call */
    Task *task;
    uint64_t arguments[1 + SYSCALL_ARGUMENTS]; /* from 1, as the table counts them; [0] is 0 */
} Held;

/* Fills in the flags and operands. Returns 1, or 0 if the call names nothing. */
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
