/* The kernel program, loaded: by the tracer service for many sandboxes, or by Spinney for one. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "bpf/kernel/event.h"

typedef struct Probe Probe;

/* Loads the program, without attaching it. The error names the cause. NULL on failure. */
Probe *probe_load(Arena *arena, Error *error);

/* Takes NULL. */
void probe_close(Probe *probe);

/* While it is attached, every system call on the machine pays a little. Both may be repeated. */
int probe_attach(Probe *probe, Error *error);
void probe_detach(Probe *probe);

/*
 * Makes a ring for each of the slots, in place of what they held, and gives their descriptors.
 * It waits for the kernel for many milliseconds, and may run beside the other functions.
 */
int probe_make_rings(const Probe *probe, const uint32_t *slots, size_t count, int *out,
                     Error *error);

/*
 * Sends the events of a user namespace to a slot's ring. The namespace's descriptor must be held
 * until probe_forget, since the kernel gives its number to the next one at once.
 */
int probe_register(Probe *probe, int namespace, uint32_t slot, Error *error);

/* Ends that, and says what did not reach the ring. */
Misses probe_forget(Probe *probe, int namespace);
