#include "bpf/ebpf/ring.h"

#include <linux/bpf.h>
#include <stdint.h>
#include <sys/mman.h>

#include "base/scope.h"
#include "bpf/kernel/event.h"

/* The pages of a ring's descriptor. */
enum {
    CONSUMER_PAGE,
    PRODUCER_PAGE,
    FIRST_DATA_PAGE,
};

/* NULL on failure. */
static void *map_pages(const Ring *ring, size_t first, size_t size, int protection)
{
    void *pages = mmap(NULL, size, protection, MAP_SHARED, ring->fd, first * getpagesize());
    return pages == MAP_FAILED ? NULL : pages;
}

int ring_start(Ring *ring)
{
    ring->consumed = map_pages(ring, CONSUMER_PAGE, getpagesize(), PROT_READ | PROT_WRITE);
    ring->produced = map_pages(ring, PRODUCER_PAGE, getpagesize(), PROT_READ);
    if (!ring->consumed || !ring->produced)
        return -1;
    *ring->consumed = __atomic_load_n(ring->produced, __ATOMIC_ACQUIRE);
    return 0;
}

int ring_read(Ring *ring, void (*take)(void *context, const void *record, size_t size),
              void *context)
{
    unsigned long position = *ring->consumed;
    unsigned long produced = __atomic_load_n(ring->produced, __ATOMIC_ACQUIRE);
    if (position == produced)
        return 0;
    /* The kernel shows the data twice in a row, so what is waiting never wraps around. */
    size_t page = getpagesize();
    unsigned long start = position / page * page;
    char *data =
        map_pages(ring, FIRST_DATA_PAGE + start % RING_BYTES / page, produced - start, PROT_READ);
    if (!data)
        return -1;
    while (position < produced) {
        const char *record = data + (position - start);
        uint32_t size = __atomic_load_n((const uint32_t *)record, __ATOMIC_ACQUIRE);
        if (size & BPF_RINGBUF_BUSY_BIT)
            break;
        take(context, record + BPF_RINGBUF_HDR_SZ, size);
        position += (BPF_RINGBUF_HDR_SZ + size + 7) & ~7ul;
    }
    __atomic_store_n(ring->consumed, position, __ATOMIC_RELEASE);
    munmap(data, produced - start);
    return 0;
}

void ring_close(Ring *ring)
{
    if (ring->consumed)
        munmap(ring->consumed, getpagesize());
    if (ring->produced)
        munmap(ring->produced, getpagesize());
    fd_close(&ring->fd);
    *ring = (Ring){.fd = -1};
}
