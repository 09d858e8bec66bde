/* The eBPF tracer. Its ring comes from the service, or from a program that it loads for itself. */
#include "bpf/tracer.h"
#include "bpf/service/protocol.h"

#include <fcntl.h>

#include "bpf/ebpf/journal.h"
#include "bpf/ebpf/probe.h"
#include "bpf/ebpf/ring.h"

typedef struct {
    Tracer tracer;
    Probe *probe;   /* its own program, or NULL */
    int connection; /* to the service, or -1 */
    int namespace;
    Ring ring;
    Journal journal;
} EbpfTracer;

static const GapKind gap_for_miss[MISS_KINDS] = {
    [MISS_LOST] = GAP_LOST_EVENTS,      [MISS_CUT] = GAP_CUT_PATH,
    [MISS_UNREADABLE] = GAP_UNREADABLE, [MISS_UNDECODED] = GAP_UNDECODED,
    [MISS_URING] = GAP_UNSEEN_URING,
};

static int watch_namespace(Tracer *tracer, pid_t init, Error *error)
{
    EbpfTracer *self = (EbpfTracer *)tracer;
    const char *path = arena_printf(tracer->watch->arena, "/proc/%d/ns/user", init);
    self->namespace = open(path, O_RDONLY | O_CLOEXEC);
    if (self->namespace < 0)
        return error_errno(error, "cannot open %s", path);
    if (ring_start(&self->ring) < 0)
        return error_errno(error, "cannot map the ring of events");
    if (self->probe)
        return probe_register(self->probe, self->namespace, 0, error);
    tracer->lost_service = service_ask(self->connection, REQUEST_WATCH, self->namespace, error) < 0;
    return tracer->lost_service ? -1 : 0;
}

/* The reply is read only now, so that the service works while init makes its mounts. */
static int await_registration(Tracer *tracer, Error *error)
{
    EbpfTracer *self = (EbpfTracer *)tracer;
    if (self->probe || reply_receive(self->connection, NULL, NULL, error) == 0)
        return 0;
    tracer->lost_service = true;
    return error_wrap(error, "the tracer service");
}

static void drain(Tracer *tracer, const struct pollfd polled[OBSERVER_DESCRIPTORS])
{
    (void)polled;
    EbpfTracer *self = (EbpfTracer *)tracer;
    if (ring_read(&self->ring, journal_note, &self->journal) < 0)
        builder_gap(&tracer->watch->builder, GAP_LOST_EVENTS, 1);
}

static void finish(Tracer *tracer)
{
    EbpfTracer *self = (EbpfTracer *)tracer;
    Builder *builder = &tracer->watch->builder;
    Error ignored; /* any failure means the same: only a reply proves that it watched to the end */
    Misses misses = self->probe ? probe_forget(self->probe, self->namespace) : (Misses){0};
    bool asked = !self->probe && service_ask(self->connection, REQUEST_FINISH, -1, &ignored) == 0;
    drain(tracer, NULL);
    journal_resolve(&self->journal);
    journal_release(&self->journal);
    if (!self->probe && (!asked || reply_receive(self->connection, &misses, NULL, &ignored) < 0))
        builder_gap(builder, GAP_TRACER_DIED, 1);
    for (size_t i = 0; i < MISS_KINDS; i++)
        builder_gap(builder, gap_for_miss[i], misses.counts[i]);
}

static void close_tracer(Tracer *tracer)
{
    EbpfTracer *self = (EbpfTracer *)tracer;
    journal_release(&self->journal);
    ring_close(&self->ring);
    probe_close(self->probe);
    self->probe = NULL;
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

static Tracer *tracer_new(Watch *watch, Probe *probe, int connection, int ring)
{
    EbpfTracer *self = ARENA_NEW(watch->arena, EbpfTracer);
    *self = (EbpfTracer){
        .tracer = {&steps, watch, .descriptors = {ring, -1}, .inherited = -1},
        .probe = probe,
        .connection = connection,
        .namespace = -1,
        .ring = {.fd = ring},
    };
    journal_start(&self->journal, watch);
    return &self->tracer;
}

static int need_namespace(const Watch *watch, Error *error)
{
    if (watch->options.without_namespaces)
        return error_set(error, ENOTSUP,
                         "eBPF knows a sandbox by its user namespace, and it has none");
    return 0;
}

Tracer *tracer_from_service(Watch *watch, Error *error)
{
    if (need_namespace(watch, error) < 0)
        return NULL;
    int ring,
        connection = service_connect(service_socket_path(watch->options.socket), &ring, error);
    return connection < 0 ? NULL : tracer_new(watch, NULL, connection, ring);
}

Tracer *tracer_from_kernel(Watch *watch, Error *error)
{
    Probe *probe = need_namespace(watch, error) < 0 ? NULL : probe_load(watch->arena, error);
    int ring;
    if (probe && probe_attach(probe, error) == 0 &&
        probe_make_rings(probe, &(uint32_t){0}, 1, &ring, error) == 0)
        return tracer_new(watch, probe, -1, ring);
    probe_close(probe);
    return NULL;
}
