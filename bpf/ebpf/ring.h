/*
 * Reads a BPF ring buffer. libbpf's reader asks the kernel about the map, which takes privilege,
 * and maps all of it twice over, which takes longer than tracing a small action does.
 */
#pragma once

#include <stddef.h>

/* Zeroed but for its descriptor, which it owns. */
typedef struct {
    int fd;
    unsigned long *consumed, *produced; /* positions, which the kernel shares */
} Ring;

/* Maps the positions, and skips whatever an earlier reader left. Fails with errno. */
int ring_start(Ring *ring);

/* Hands over each record that is waiting. Fails, with errno, if the ring cannot be mapped. */
int ring_read(Ring *ring, void (*take)(void *context, const void *record, size_t size),
              void *context);

void ring_close(Ring *ring);
