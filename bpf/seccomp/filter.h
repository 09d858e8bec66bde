/*
 * The seccomp filter that holds a process at each call of the table until Spinney has looked.
 * io_uring and calls newer than the table would pass unseen, so they fail with ENOSYS, as on an
 * older kernel, and programs fall back. Calls of another architecture are held too, to be counted.
 * So are those that install a signal handler or begin or end tracing a process: see tracees.h.
 */
#pragma once

#include <linux/filter.h>

#include "base/arena.h"
#include "base/error.h"
#include "bpf/seccomp/registers.h"

typedef struct {
    struct sock_fprog program;
    uint64_t password; /* lets one sendmsg through */
} Filter;

/* Also fails if the kernel has no user notification. */
int filter_build(Arena *arena, Filter *out, Error *error);

/* Whether a held call is to fail with ENOSYS. */
bool filter_refuses(const RawCall *call);

/* Whether the filter holds such a call, given that it has been interrupted. */
bool filter_holds(const RawCall *call);

/*
 * Installs it on the calling process, and sends one message: its listener with an int that is 0,
 * or just EBUSY if the process already has a listener, and so is left unfiltered.
 */
int filter_install(const Filter *filter, int channel, Error *error);

/* What to tell a held call. */
typedef enum {
    ANSWER_CONTINUE,
    ANSWER_REPEAT, /* fail it with ERESTARTNOINTR; it will be held again */
    ANSWER_REFUSE, /* fail it with ENOSYS */
    ANSWER_LATER,  /* keep it waiting */
} Answer;

void filter_answer(int listener, uint64_t notification, Answer answer);
