#include "spawn/network.h"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sched.h>

#include "base/netlink.h"

enum {
    LOOPBACK_INDEX = 1 /* in every network namespace */
};

/* Bringing it up also gives it 127.0.0.1 and ::1. */
static int raise_loopback(Error *error)
{
    struct ifinfomsg link = {
        .ifi_index = LOOPBACK_INDEX, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    NetlinkRequest request = {
        .bus = NETLINK_ROUTE, .type = RTM_NEWLINK, .header = &link, .header_size = sizeof(link)};
    if (netlink_ask(&request, error) < 0)
        return error_wrap(error, "bring up the loopback device");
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
