#include "spawn/network.h"

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sched.h>

/* The kernel gives the loopback device this index in every namespace. */
enum {
    LOOPBACK_INDEX = 1,
    SEQUENCE = 1
};

static void socket_close(struct mnl_socket **socket)
{
    if (*socket)
        mnl_socket_close(*socket);
}

/* Bringing it up also gives it 127.0.0.1 and ::1. */
static int raise_loopback(Error *error)
{
    char buffer[1024] __attribute__((aligned(MNL_ALIGNTO)));
    struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
    request->nlmsg_type = RTM_NEWLINK;
    request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;
    request->nlmsg_seq = SEQUENCE;
    struct ifinfomsg *link = mnl_nlmsg_put_extra_header(request, sizeof(*link));
    *link =
        (struct ifinfomsg){.ifi_index = LOOPBACK_INDEX, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};

    SCOPED(socket_close) struct mnl_socket *socket = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
    ssize_t length;
    if (!socket || mnl_socket_sendto(socket, request, request->nlmsg_len) < 0 ||
        (length = TEMP_FAILURE_RETRY(mnl_socket_recvfrom(socket, buffer, sizeof(buffer)))) < 0 ||
        mnl_cb_run(buffer, length, SEQUENCE, 0, NULL, NULL) < 0)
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
