/* What init does in its new namespaces before it gives up its capabilities. */
#include <fcntl.h>
#include <limits.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sched.h>
#include <sys/wait.h>

#include "base/netlink.h"
#include "spawn/launch.h"
#include "spawn/mount_calls.h"

enum {
    LOOPBACK_INDEX = 1, /* in every network namespace */
    STACK_BYTES = 64 << 10,
};

static int name_host(const Launch *launch, Error *error)
{
    static const char domain[] = "localdomain";
    const char *name = launch_host_name(launch);
    if (name && strlen(name) > HOST_NAME_MAX)
        return error_set(error, EINVAL, "a host name can have at most %d bytes", HOST_NAME_MAX);
    if (name && sethostname(name, strlen(name)) < 0)
        return error_errno(error, "set the host name");
    if (launch->confinement->fake_hostname && setdomainname(domain, strlen(domain)) < 0)
        return error_errno(error, "set the domain name");
    return 0;
}

/* This is the slowest namespace to make, so init does it while the supervisor starts the tracer. */
static int enter_network(Confinement__Network network, Error *error)
{
    if (network == CONFINEMENT__NETWORK__SHARED)
        return 0;
    if (unshare(CLONE_NEWNET) < 0)
        return errno == ENOSPC
                   ? error_set(error, ENOSPC,
                               "cannot block the network: the limit on network namespaces is "
                               "reached. An administrator can raise user.max_net_namespaces")
                   : error_errno(error, "make a network namespace");
    /* Bringing the device up also gives it 127.0.0.1 and ::1. */
    struct ifinfomsg link = {
        .ifi_index = LOOPBACK_INDEX, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    NetlinkRequest request = {
        .bus = NETLINK_ROUTE, .type = RTM_NEWLINK, .header = &link, .header_size = sizeof(link)};
    if (network == CONFINEMENT__NETWORK__LOOPBACK && netlink_ask(&request, error) < 0)
        return error_wrap(error, "bring up the loopback device");
    return 0;
}

/* It shares init's memory and descriptors. The result is a descriptor, or a negative errno. */
static int open_own_namespace(void *result)
{
    int fd = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    *(int *)result = fd < 0 ? -errno : fd;
    return 0;
}

/*
 * Keeps a command that has capabilities from undoing the mounts. Returns the new root.
 *
 * The kernel locks mounts when it copies them into a namespace that another user namespace owns.
 * So a short-lived child makes such a copy, and init moves into it. Init and the command stay in
 * the outer user namespace, which also owns the sandbox's network, host name and process numbers:
 * root can then bind port 80 and mount /proc, as it can under linux-sandbox.
 */
static int lock_mounts(Error *error)
{
    _Alignas(16) char stack[STACK_BYTES];
    SCOPED_FD int locked = -ECHILD;
    int flags = CLONE_NEWUSER | CLONE_NEWNS | CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD;
    pid_t child = clone(open_own_namespace, stack + sizeof(stack), flags, &locked);
    if (child < 0)
        return error_errno(error, "make the nested user namespace that locks the mounts");
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    if (locked < 0) {
        errno = -locked;
        return error_errno(error, "open the locked mounts");
    }
    if (setns(locked, CLONE_NEWNS) < 0)
        return error_errno(error, "enter the locked mounts");
    int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    return root < 0 ? error_errno(error, "open /") : root;
}

int namespaces_enter(const Launch *launch, ControlMessage *failure)
{
    Error *error = &failure->error;
    if (identity_map(&launch->identity, error) < 0 || mount_make_all_private(error) < 0)
        return refusal_of_capabilities(launch->arena, error);
    if (launch->forest && forest_mount(launch->forest, error) < 0) {
        failure->kind = MESSAGE_FOREST_FAILED;
        return -1;
    }
    if (name_host(launch, error) < 0 || enter_network(launch->confinement->network, error) < 0)
        return -1;
    SCOPED_FD int root = mounts_make(launch->arena, &launch->mounts, error);
    return root >= 0 && launch->identity.capable ? lock_mounts(error) : fd_take(&root);
}
