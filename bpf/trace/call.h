/* One system call, as either tracer hands it over: names as they were given, not yet resolved. */
#pragma once

#include <stdbool.h>

#include "bpf/syscall.h"
#include "bpf/trace/mounts.h"
#include "proto/trace.pb-c.h"

/* Where a process stands. Paths are those of its own mount namespace. */
typedef struct {
    const char *root;
    const char *directory;
    const MountInfoList *mounts; /* NULL in the sandbox's own namespace */
} Viewpoint;

typedef struct {
    /* NULL if the call has no such operand; "" for the base itself. */
    const char *name;
    /*
     * The path of the descriptor at which a relative name starts, or NULL for the working
     * directory. With a name such as "/dev/fd/3/x", the path of that descriptor, if known.
     */
    const char *base;
} Operand;

typedef struct Call {
    const Syscall *syscall;
    const Viewpoint *viewpoint;
    Operand operands[2];
    /* A symlink's target, a network address, or the last interpreter of a script. */
    const char *text;
    /* Where the kernel says that the first operand led, or NULL; and what was there. */
    const char *reached;
    uint8_t type;
    bool awaited; /* its result has yet to come */
    uint16_t error;
    uint16_t port;    /* that the socket had after a bind or a listen, or 0 */
    uint32_t flags;   /* for an open, with OPEN_IN_ROOT and OPEN_CREATED */
    uint32_t process; /* an index into Trace.processes */
} Call;

/* Whether a link at the end of an operand is followed, going by the call and its flags. */
bool call_follows(const Call *call, size_t operand);

/* Whether an open may make its file, and whether it may change it. */
bool call_creates_file(const Call *call);
bool call_writes_file(const Call *call);

/* Whether an open did make its file. */
bool call_created_file(const Call *call);

/* Whether it succeeded in making or removing a name, or may have. */
bool call_makes_or_removes(const Call *call);

/* Takes the names as the table lays them out: a symlink's target, for one, is no operand. */
void call_settle_operands(Call *call);

/* Fills in a socket address. False if it is of a family that names nothing outside the kernel. */
bool call_take_address(Arena *arena, Call *call, const void *address, size_t length);

/* UNKNOWN for a mode without S_IFMT bits. */
Access__Type type_of_mode(unsigned mode);
