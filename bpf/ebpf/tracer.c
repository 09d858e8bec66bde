/*
 * The eBPF tracer. Its ring comes from the service, or from a program that it loads for itself.
 *
 * It reads the ring by hand. libbpf's reader asks the kernel about the map, which takes privilege,
 * and maps all of it twice over, which takes longer than tracing a small action does.
 */
#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/mman.h>

#include "bpf/ebpf/journal.h"
#include "bpf/ebpf/probe.h"
#include "bpf/service/protocol.h"

/* The pages of a ring's descriptor. */
enum {
    CONSUMER_PAGE,
    PRODUCER_PAGE,
    FIRST_DATA_PAGE,
};

typedef struct {
    Probe *probe;   /* its own program, or NULL */
    int connection; /* to the service, or -1 */
    int namespace;
    unsigned long *consumed, *produced; /* positions in the ring, which the kernel shares */
    Journal journal;
} EbpfTracer;

static const GapKind gap_for_miss[MISS_KINDS] = {
    [MISS_LOST] = GAP_LOST_EVENTS,      [MISS_CUT] = GAP_CUT_PATH,
    [MISS_UNREADABLE] = GAP_UNREADABLE, [MISS_UNDECODED] = GAP_UNDECODED,
    [MISS_URING] = GAP_UNSEEN_URING,
};

/* NULL on failure. */
static void *map_ring(const Observer *observer, size_t page, size_t size, int protection)
{
    void *pages =
        mmap(NULL, size, protection, MAP_SHARED, observer->descriptors[0], page * getpagesize());
    return pages == MAP_FAILED ? NULL : pages;
}

static int watch_namespace(Observer *observer, Error *error)
{
    EbpfTracer *self = observer->tracer;
    const char *path = arena_printf(observer->arena, "/proc/%d/ns/user", observer->init);
    self->namespace = open(path, O_RDONLY | O_CLOEXEC);
    if (self->namespace < 0)
        return error_errno(error, "cannot open %s", path);
    self->consumed = map_ring(observer, CONSUMER_PAGE, getpagesize(), PROT_READ | PROT_WRITE);
    self->produced = map_ring(observer, PRODUCER_PAGE, getpagesize(), PROT_READ);
    if (!self->consumed || !self->produced)
        return error_errno(error, "cannot map the ring of events");
    /* This skips whatever an earlier reader left. */
    *self->consumed = __atomic_load_n(self->produced, __ATOMIC_ACQUIRE);
    if (self->probe)
        return probe_register(self->probe, self->namespace, 0, error);
    observer->lost_service =
        service_ask(self->connection, REQUEST_WATCH, self->namespace, error) < 0;
    return observer->lost_service ? -1 : 0;
}

/* The reply is read only now, so that the service works while init makes its mounts. */
static int await_registration(Observer *observer, Error *error)
{
    EbpfTracer *self = observer->tracer;
    observer->lost_service = !self->probe && reply_receive(self->connection, NULL, NULL, error) < 0;
    return observer->lost_service ? error_wrap(error, "the tracer service") : 0;
}

static void drain(Observer *observer, const struct pollfd polled[OBSERVER_DESCRIPTORS])
{
    (void)polled;
    EbpfTracer *self = observer->tracer;
    unsigned long position = *self->consumed;
    unsigned long produced = __atomic_load_n(self->produced, __ATOMIC_ACQUIRE);
    if (position == produced)
        return;
    /* The kernel shows the data twice in a row, so what is waiting never wraps around. */
    size_t page = getpagesize();
    unsigned long start = position / page * page;
    char *data = map_ring(observer, FIRST_DATA_PAGE + start % RING_BYTES / page, produced - start,
                          PROT_READ);
    if (!data)
        return observer_gap(observer, GAP_LOST_EVENTS);
    while (position < produced) {
        const char *record = data + (position - start);
        uint32_t size = __atomic_load_n((const uint32_t *)record, __ATOMIC_ACQUIRE);
        if (size & BPF_RINGBUF_BUSY_BIT)
            break;
        journal_note(&self->journal, record + BPF_RINGBUF_HDR_SZ, size);
        position += (BPF_RINGBUF_HDR_SZ + size + 7) & ~7ul;
    }
    __atomic_store_n(self->consumed, position, __ATOMIC_RELEASE);
    munmap(data, produced - start);
}

static void finish(Observer *observer)
{
    EbpfTracer *self = observer->tracer;
    Error ignored; /* any failure means the same: only a reply proves that it watched to the end */
    Misses misses = self->probe ? probe_forget(self->probe, self->namespace) : (Misses){0};
    bool asked = !self->probe && service_ask(self->connection, REQUEST_FINISH, -1, &ignored) == 0;
    drain(observer, NULL);
    journal_resolve(&self->journal);
    arena_release(&self->journal.arena);
    if (!self->probe && (!asked || reply_receive(self->connection, &misses, NULL, &ignored) < 0))
        observer_gap(observer, GAP_TRACER_DIED);
    for (size_t i = 0; i < MISS_KINDS; i++)
        builder_gap(&observer->builder, gap_for_miss[i], misses.counts[i]);
}

/* The ring goes before the connection: a service that finds it alive counts it against us. */
static void close_tracer(Observer *observer)
{
    EbpfTracer *self = observer->tracer;
    arena_release(&self->journal.arena);
    if (self->consumed)
        munmap(self->consumed, getpagesize());
    if (self->produced)
        munmap(self->produced, getpagesize());
    fd_close(&observer->descriptors[0]);
    probe_close(self->probe);
    fd_close(&self->connection);
    fd_close(&self->namespace);
}

static const TracerSteps steps = {
    .name = "ebpf",
    .watch = watch_namespace,
    .view = await_registration,
    .drain = drain,
    .finish = finish,
    .close = close_tracer,
};

static int become_tracer(Observer *observer, Probe *probe, int connection, int ring)
{
    EbpfTracer *self = observer->tracer = ARENA_NEW(observer->arena, EbpfTracer);
    *self = (EbpfTracer){probe, connection, .namespace = -1};
    self->journal = (Journal){observer, arena_like(observer->arena), .end = &self->journal.first};
    observer->steps = &steps;
    observer->descriptors[0] = ring;
    return 0;
}

static int need_namespace(const Observer *observer, Error *error)
{
    if (observer->options.without_namespaces)
        return error_set(error, ENOTSUP,
                         "eBPF knows a sandbox by its user namespace, and it has none");
    return 0;
}

int tracer_from_service(Observer *observer, Error *error)
{
    if (need_namespace(observer, error) < 0)
        return -1;
    int ring;
    int connection = service_connect(service_socket_path(observer->options.socket), &ring, error);
    return connection < 0 ? -1 : become_tracer(observer, NULL, connection, ring);
}

int tracer_from_kernel(Observer *observer, Error *error)
{
    Probe *probe = need_namespace(observer, error) < 0 ? NULL : probe_load(observer->arena, error);
    int ring;
    if (probe && probe_attach(probe, error) == 0 &&
        probe_make_rings(probe, &(uint32_t){0}, 1, &ring, error) == 0)
        return become_tracer(observer, probe, -1, ring);
    probe_close(probe);
    return -1;
}
