/*
 * Rings that are ready for use. Installing one waits for the kernel for longer than a small action
 * runs, so a thread makes them ahead of need.
 */
#pragma once

#include "bpf/ebpf/probe.h"

typedef struct Pool Pool;

/* Returns once the first ring is ready. NULL on failure. */
Pool *pool_start(Arena *arena, const Probe *probe, Error *error);

/* Takes NULL. */
void pool_stop(Pool *pool);

/* Readable when there is news for those who were told EAGAIN. pool_take resets it. */
int pool_descriptor(const Pool *pool);

/* Returns a ring's descriptor and its slot. The error is EAGAIN if more are on their way. */
int pool_take(Pool *pool, uint32_t *slot, Error *error);

/*
 * For a slot whose ring is no longer written to. If that ring may serve another client, `ring` is
 * its descriptor, which the pool takes; otherwise it is -1.
 */
void pool_give_back(Pool *pool, uint32_t slot, int ring);
