#include "bpf/ebpf/probe.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "bpf/syscall.h"

/* This comes last, because it uses the types of the program's variables. */
#include "bpf/kernel/observer.skel.h"

enum {
    HOOK_COUNT = 5
};

struct Probe {
    struct observer *skeleton;
    int links[HOOK_COUNT];
};

Probe *probe_load(Arena *arena, Error *error)
{
    /* Opening the object takes a hundred times as long as being refused a trivial program. */
    libbpf_set_print(NULL);
    if (libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL) != 1)
        return error_set_null(
            error, EPERM,
            "this process may not load eBPF, which takes CAP_BPF and CAP_PERFMON in the "
            "machine's own user namespace");
    Probe *probe = ARENA_NEW(arena, Probe);
    for (size_t i = 0; i < HOOK_COUNT; i++)
        probe->links[i] = -1;
    probe->skeleton = observer__open_and_load();
    if (!probe->skeleton)
        return error_errno_null(error,
                                "the kernel did not take the eBPF program, which needs Linux 6.1 "
                                "and /sys/kernel/btf/vmlinux");
    return probe;
}

void probe_close(Probe *probe)
{
    if (!probe)
        return;
    probe_detach(probe);
    observer__destroy(probe->skeleton);
}

int probe_attach(Probe *probe, Error *error)
{
    struct observer *skeleton = probe->skeleton;
    const struct {
        const struct bpf_program *program;
        /* Only for io_uring. The other programs name their tracepoints themselves. */
        const char *name, *older_name;
    } hooks[HOOK_COUNT] = {
        {skeleton->progs.on_syscall, NULL, NULL},
        {skeleton->progs.on_fork, NULL, NULL},
        {skeleton->progs.on_exec, NULL, NULL},
        {skeleton->progs.on_submit, "io_uring_submit_req", "io_uring_submit_sqe"},
        {skeleton->progs.on_complete, "io_uring_complete", NULL},
    };
    if (probe->links[0] >= 0)
        return 0;
    for (size_t i = 0; i < HOOK_COUNT; i++) {
        int program = bpf_program__fd(hooks[i].program);
        int link = bpf_raw_tracepoint_open(hooks[i].name, program);
        if (link == -ENOENT && hooks[i].older_name)
            link = bpf_raw_tracepoint_open(hooks[i].older_name, program);
        if (link == -ENOENT && hooks[i].name) {
            /* The kernel may simply have no io_uring, so this is a gap only once that is used. */
            skeleton->bss->uring_is_unseen = 1;
            return 0;
        }
        if (link < 0) {
            probe_detach(probe);
            return error_errno(error, "cannot attach the eBPF program %s",
                               bpf_program__name(hooks[i].program));
        }
        probe->links[i] = link;
    }
    return 0;
}

void probe_detach(Probe *probe)
{
    for (size_t i = 0; i < HOOK_COUNT; i++)
        fd_close(&probe->links[i]);
}

int probe_make_rings(const Probe *probe, const uint32_t *slots, size_t count, int *out,
                     Error *error)
{
    uint32_t made = 0;
    while (made < count && (out[made] = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "spinney", 0, 0,
                                                       RING_BYTES, NULL)) >= 0)
        made++;
    /* Each update waits for an RCU grace period; since Linux 6.8 a batch waits for only one. */
    uint32_t installed = made;
    if (made == count && bpf_map_update_batch(bpf_map__fd(probe->skeleton->maps.rings), slots, out,
                                              &installed, NULL) == 0)
        return 0;
    while (made)
        fd_close(&out[--made]);
    return error_errno(error, "cannot make a ring for events");
}

static uint32_t number_of(int namespace)
{
    struct stat status;
    return fstat(namespace, &status) < 0 ? 0 : status.st_ino;
}

int probe_register(Probe *probe, int namespace, uint32_t slot, Error *error)
{
    WatchedSandbox sandbox = {.ring = slot};
    uint32_t key = number_of(namespace);
    if (getrandom(&sandbox.salt, sizeof(sandbox.salt), GRND_INSECURE) < 0 ||
        bpf_map_update_elem(bpf_map__fd(probe->skeleton->maps.sandboxes), &key, &sandbox,
                            BPF_NOEXIST) < 0)
        return errno == EEXIST ? error_set(error, EEXIST, "that namespace is already being traced")
                               : error_errno(error, "cannot register the sandbox");
    return 0;
}

Misses probe_forget(Probe *probe, int namespace)
{
    WatchedSandbox sandbox;
    uint32_t key = number_of(namespace);
    if (bpf_map_lookup_and_delete_elem(bpf_map__fd(probe->skeleton->maps.sandboxes), &key,
                                       &sandbox) < 0)
        return (Misses){.counts[MISS_LOST] = 1};
    return sandbox.misses;
}
