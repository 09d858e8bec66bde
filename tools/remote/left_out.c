/*
 * The parts of a sandbox that a worker never gets. With these in their place, the linker leaves out
 * libbpf, libmnl, the forests and the mounts, and a change to those changes no action's key.
 */
#include "bpf/tracer.h"
#include "spawn/launch.h"

static int refuse(Error *error)
{
    return error_set(error, ENOTSUP, "the program for remote workers only traces, with seccomp");
}

int tracer_from_service(Observer *observer, Error *error)
{
    return tracer_from_kernel(observer, error);
}

int tracer_from_kernel(Observer *observer, Error *error)
{
    (void)observer;
    return refuse(error);
}

int namespaces_enter(const Launch *launch, ControlMessage *failure)
{
    (void)launch;
    return refuse(&failure->error);
}
