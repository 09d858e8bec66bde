/* The system call that a thread is leaving, as its registers show it in a ptrace stop. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

#include "bpf/syscall.h"

/* The kernel's own errno values, which say what a signal does to the call that it interrupted. */
enum {
    ERESTARTSYS = 512,    /* fail with EINTR if a handler runs that lacks SA_RESTART */
    ERESTARTNOINTR = 513, /* make the call again, whatever happens */
    ERESTARTNOHAND = 514, /* fail with EINTR if any handler runs */
};

enum {
    LAST_NATIVE_NUMBER = 511 /* x32's own calls follow */
};

/*
 * arm64 rewinds an interrupted call before the stop, and keeps its result where ptrace cannot
 * reach. There every call that is about to be made reads as having given ERESTARTSYS.
 */
#ifdef __x86_64__
#define REGISTERS_CAN_CHANGE_CALL true
#else
#define REGISTERS_CAN_CHANGE_CALL false
#endif

typedef struct {
    bool foreign; /* of another architecture, so the number means something else */
    int number;   /* negative if the thread is in no call */
    uint64_t arguments[SYSCALL_ARGUMENTS];
} RawCall;

typedef struct {
    RawCall call;
    long result;
    struct user_regs_struct machine;
} Registers;

/* These fail, with errno, only if the thread has been killed. */
int registers_read(pid_t thread, Registers *out);

/* Writes the result and the first three arguments. Needs REGISTERS_CAN_CHANGE_CALL. */
int registers_write(pid_t thread, const Registers *registers);
