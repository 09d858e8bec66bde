#include "bpf/ebpf/ring.h"

#include <linux/bpf.h>
#include <stdint.h>
#include <sys/mman.h>

#include "base/scope.h"
#include "bpf/kernel/event.h"

enum {
    FIRST_MAPPING = 64 << 10
};

/* The kernel shows the data twice in a row, so that no record wraps around. */
static int map_data(Ring *ring, size_t needed)
{
    size_t page = getpagesize();
    if (ring->pages && (needed <= ring->mapped || ring->mapped == 2 * RING_BYTES))
        return 0;
    size_t size = ring->mapped ?: FIRST_MAPPING;
    while (size < needed && size < 2 * RING_BYTES)
        size *= 2;
    char *pages = mmap(NULL, page + size, PROT_READ, MAP_SHARED, ring->fd, page);
    if (pages == MAP_FAILED)
        return -1;
    if (ring->pages)
        munmap(ring->pages, page + ring->mapped);
    ring->pages = pages;
    ring->mapped = size;
    return 0;
}

int ring_read(Ring *ring, void (*take)(void *context, const void *record, size_t size),
              void *context)
{
    size_t page = getpagesize();
    if (!ring->consumed) {
        void *consumed = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
        if (consumed == MAP_FAILED)
            return -1;
        ring->consumed = consumed;
    }
    if (map_data(ring, 0) < 0)
        return -1;
    unsigned long produced = __atomic_load_n((unsigned long *)ring->pages, __ATOMIC_ACQUIRE);
    if (map_data(ring, produced) < 0)
        return -1;

    unsigned long position = *ring->consumed;
    while (position < produced) {
        const char *record = ring->pages + page + position % RING_BYTES;
        uint32_t size = __atomic_load_n((const uint32_t *)record, __ATOMIC_ACQUIRE);
        if (size & BPF_RINGBUF_BUSY_BIT)
            break;
        take(context, record + BPF_RINGBUF_HDR_SZ, size);
        position += (BPF_RINGBUF_HDR_SZ + size + 7) & ~7ul;
    }
    __atomic_store_n(ring->consumed, position, __ATOMIC_RELEASE);
    return 0;
}

void ring_close(Ring *ring)
{
    if (ring->consumed)
        munmap(ring->consumed, getpagesize());
    if (ring->pages)
        munmap(ring->pages, getpagesize() + ring->mapped);
    fd_close(&ring->fd);
    *ring = (Ring){.fd = -1};
}
