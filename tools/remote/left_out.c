/*
 * The parts of a sandbox that a worker never gets. With these in their place, the linker leaves out
 * libbpf, libmnl, the forests and the mounts, and a change to those changes no action's key.
 */
#include "bpf/tracer.h"
#include "forest/forest.h"
#include "spawn/mounts.h"
#include "spawn/network.h"

static int refuse(Error *error)
{
    return error_set(error, ENOTSUP, "the program for remote workers only traces, with seccomp");
}

Tracer *tracer_from_service(Watch *watch, Error *error)
{
    return tracer_from_kernel(watch, error);
}

Tracer *tracer_from_kernel(Watch *watch, Error *error)
{
    (void)watch;
    refuse(error);
    return NULL;
}

int mounts_detach(Error *error)
{
    return refuse(error);
}

int mounts_make(Arena *arena, const MountPlan *plan, Error *error)
{
    (void)arena;
    (void)plan;
    return refuse(error);
}

int forest_mount(const Forest *forest, Error *error)
{
    (void)forest;
    return refuse(error);
}

int network_enter(Confinement__Network network, Error *error)
{
    (void)network;
    return refuse(error);
}
