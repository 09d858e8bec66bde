#include "spawn/network.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* Bringing it up also gives it 127.0.0.1 and ::1. A socket of any family takes the request. */
static int raise_loopback(Error *error)
{
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    SCOPED_FD int handle = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (handle < 0 || ioctl(handle, SIOCSIFFLAGS, &request) < 0)
        return error_errno(error, "bring up the loopback device");
    return 0;
}

int network_enter(Confinement__Network network, Error *error)
{
    if (network == CONFINEMENT__NETWORK__SHARED)
        return 0;
    if (unshare(CLONE_NEWNET) < 0)
        return errno == ENOSPC
                   ? error_set(error, ENOSPC,
                               "cannot block the network: the limit on network namespaces is "
                               "reached. An administrator can raise user.max_net_namespaces")
                   : error_errno(error, "make a network namespace");
    return network == CONFINEMENT__NETWORK__LOOPBACK ? raise_loopback(error) : 0;
}
