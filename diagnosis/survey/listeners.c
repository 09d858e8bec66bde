/* Which of the host's programs hold the ports and sockets that an action ran into. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/address.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/netlink.h"
#include "diagnosis/survey/surveyor.h"

enum {
    KERNEL_MINOR_BITS = 20, /* sock_diag gives a device's number in the kernel's own form */
};

typedef struct {
    Arena *arena;
    Table endpoints;   /* from each listening socket's endpoint to its Listener */
    Table descriptors; /* the same from "socket:[INODE]", as /proc shows a descriptor */
} Sockets;

static void add_socket(Sockets *sockets, const char *endpoint, uint32_t inode, uint32_t uid)
{
    Arena *arena = sockets->arena;
    if (table_find(&sockets->endpoints, endpoint))
        return;
    Listener *listener = message_new(arena, &listener__descriptor);
    listener->uid = uid;
    table_put(arena, &sockets->endpoints, endpoint, listener);
    table_put(arena, &sockets->descriptors, arena_printf(arena, "socket:[%u]", inode), listener);
}

static void take_port(const struct nlmsghdr *reply, const void *header, void *context)
{
    (void)reply;
    Sockets *sockets = context;
    const struct inet_diag_msg *socket = header;
    char host[INET6_ADDRSTRLEN] = "";
    inet_ntop(socket->idiag_family, socket->id.idiag_src, host, sizeof(host));
    bool six = socket->idiag_family == AF_INET6;
    add_socket(sockets,
               arena_printf(sockets->arena, "%s%s%s:%u", six ? "[" : "", host, six ? "]" : "",
                            ntohs(socket->id.idiag_sport)),
               socket->idiag_inode, socket->idiag_uid);
}

/* A socket's file is known by its inode, since the name that it was bound to may be relative. */
static const char *file_endpoint(Arena *arena, unsigned major, unsigned minor, uint32_t inode)
{
    return arena_printf(arena, "%u:%u/%u", major, minor, inode);
}

static void take_unix_socket(const struct nlmsghdr *reply, const void *header, void *context)
{
    Sockets *sockets = context;
    const struct unix_diag_msg *socket = header;
    size_t size, name_size;
    const uint32_t *uid = netlink_attribute(reply, sizeof(*socket), UNIX_DIAG_UID, &size);
    const char *name = netlink_attribute(reply, sizeof(*socket), UNIX_DIAG_NAME, &name_size);
    const struct unix_diag_vfs *file =
        netlink_attribute(reply, sizeof(*socket), UNIX_DIAG_VFS, &size);
    if (!uid || !name_size)
        return;
    const char *endpoint =
        file ? file_endpoint(sockets->arena, file->udiag_vfs_dev >> KERNEL_MINOR_BITS,
                             file->udiag_vfs_dev & ((1 << KERNEL_MINOR_BITS) - 1),
                             file->udiag_vfs_ino)
             : arena_printf(sockets->arena, "@%.*s", (int)name_size - 1, name + 1);
    add_socket(sockets, endpoint, socket->udiag_ino, *uid);
}

/* A kernel may lack any of these modules. Its listeners then go unnamed, which does no harm. */
static void dump(Sockets *sockets, const void *header, size_t size, bool of_ports)
{
    NetlinkRequest request = {
        .bus = NETLINK_SOCK_DIAG,
        .type = SOCK_DIAG_BY_FAMILY,
        .dump = true,
        .header = header,
        .header_size = size,
        .take = of_ports ? take_port : take_unix_socket,
        .reply_size = of_ports ? sizeof(struct inet_diag_msg) : sizeof(struct unix_diag_msg),
        .context = sockets,
    };
    netlink_ask(&request, &(Error){0});
}

/* A datagram socket that waits for anybody is in the state TCP_CLOSE. */
static void list_sockets(Sockets *sockets)
{
    static const struct inet_diag_req_v2 ports[] = {
        {.sdiag_family = AF_INET, .sdiag_protocol = IPPROTO_TCP, .idiag_states = 1 << TCP_LISTEN},
        {.sdiag_family = AF_INET6, .sdiag_protocol = IPPROTO_TCP, .idiag_states = 1 << TCP_LISTEN},
        {.sdiag_family = AF_INET, .sdiag_protocol = IPPROTO_UDP, .idiag_states = 1 << TCP_CLOSE},
        {.sdiag_family = AF_INET6, .sdiag_protocol = IPPROTO_UDP, .idiag_states = 1 << TCP_CLOSE},
    };
    static const struct unix_diag_req local = {
        .sdiag_family = AF_UNIX,
        .udiag_states = 1 << TCP_LISTEN | 1 << TCP_CLOSE,
        .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_VFS | UDIAG_SHOW_UID,
    };
    FOR_EACH_IN (const struct inet_diag_req_v2 *port, ports, COUNT_OF(ports))
        dump(sockets, port, sizeof(*port), true);
    dump(sockets, &local, sizeof(local), false);
}

static Listener *listener_at(Surveyor *surveyor, const Sockets *sockets, const Access *access)
{
    Arena *arena = surveyor->arena;
    struct stat status;
    if (!*access->address) {
        if (stat(layout_host_path(&surveyor->layout, access_path(access)), &status) < 0)
            return NULL;
        return table_get(&sockets->endpoints, file_endpoint(arena, major(status.st_dev),
                                                            minor(status.st_dev), status.st_ino));
    }
    Listener *listener = table_get(&sockets->endpoints, access->address);
    const char *port = address_port(access->address);
    FOR_EACH (const char *host, STRINGS("0.0.0.0", "[::]", "127.0.0.1", "[::ffff:127.0.0.1]"))
        if (!listener && *port)
            listener = table_get(&sockets->endpoints, arena_printf(arena, "%s:%s", host, port));
    return listener;
}

/* Only a process's descriptors tell who holds a socket, and another user's cannot be read. */
static void search_process(Sockets *sockets, const char *pid)
{
    SCOPED_ARENA Arena scratch = arena_like(sockets->arena);
    SCOPED_FD int folder =
        open(arena_printf(&scratch, "/proc/%s/fd", pid), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    FOR_EACH (const char *descriptor, folder_names(&scratch, folder, ".")) {
        const char *target = file_read_link(&scratch, folder, descriptor);
        Listener *listener = target ? table_get(&sockets->descriptors, target) : NULL;
        uint32_t number = strtoul(pid, NULL, 10);
        /* A server's forks inherit its socket, and mostly have higher numbers. */
        if (!listener || !listener->n_peers || (listener->pid && listener->pid < number))
            continue;
        const char *name = file_text(&scratch, arena_printf(&scratch, "/proc/%s/comm", pid)) ?: "";
        listener->pid = *name ? number : 0;
        listener->program = arena_bytes(sockets->arena, name, strcspn(name, "\n"));
    }
}

/* Whether a finding could be about this access, and somebody on this host could be at its end. */
static bool may_meet_listener(Surveyor *surveyor, const Access *access)
{
    if (access->operation == ACCESS__OPERATION__BIND)
        return access->error == EADDRINUSE && *address_port(access->address);
    if (access->operation != ACCESS__OPERATION__CONNECT)
        return false;
    const Record *record = surveyor->record;
    if (record->confinement->network == CONFINEMENT__NETWORK__SHARED &&
        action_has_tag(record->action, "requires-network"))
        return false;
    if (*access->address)
        return *access->address == '@' || address_is_loopback(access->address);
    return !access->error && layout_zone(&surveyor->layout, access_path(access)) > ZONE_SCRATCH &&
           !KNOWN_PATH(programs_any_tool(surveyor->programs), system_sockets, access_path(access));
}

void survey_listeners(Surveyor *surveyor)
{
    Arena *arena = surveyor->arena;
    Sockets sockets = {.arena = arena};
    Table seen = {0};
    FOR_EACH_OF (const Access *access, surveyor->record->trace, accesses) {
        if (!may_meet_listener(surveyor, access) || !table_add(arena, &seen, access_peer(access)))
            continue;
        if (seen.count == 1)
            list_sockets(&sockets);
        Listener *listener = listener_at(surveyor, &sockets, access);
        if (!listener)
            continue;
        if (!listener->n_peers)
            SURVEY_ADD(surveyor, listeners, listener);
        FIELD_ADD(arena, listener, peers, access_peer(access));
    }
    if (!surveyor->survey->n_listeners)
        return;
    FOR_EACH (const char *process, folder_names(surveyor->scratch, AT_FDCWD, "/proc"))
        if (strtoul(process, NULL, 10))
            search_process(&sockets, process);
}
