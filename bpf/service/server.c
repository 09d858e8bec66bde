#include "bpf/service/server.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/nsfs.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/types.h>
#include <sys/vfs.h>

#include "base/channel.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/table.h"
#include "bpf/service/pool.h"
#include "bpf/service/protocol.h"

enum {
    MOST_CLIENTS = RING_SLOTS,
    RETRY_MILLIS = 100,
};

/* The places in Server.polled. The clients follow. */
enum {
    STOP,
    LIFELINE,
    LISTENER,
    POOL,
    FIRST_CLIENT,
};

/*
 * What one user holds. A ring takes kernel memory for as long as anybody has it open or mapped, so
 * it counts until then, and not just until its connection ends.
 */
typedef struct {
    size_t connections;
    size_t rings; /* at most; it is recounted when it matters */
    int census;   /* an epoll set, which lists the rings that are alive and keeps none alive */
} Account;

typedef struct {
    int socket;
    uid_t user;
    Account *account;
    bool has_ring;
    uint32_t slot;
    int ring;      /* kept if it may be used again */
    int namespace; /* while it is registered */
    bool finished; /* it may still be reading, until it hangs up */
} Client;

struct Server {
    Arena *arena;
    ServerOptions options;
    Probe *probe;
    Pool *pool;
    Table accounts;     /* by uid */
    size_t watched;     /* sandboxes that are registered */
    int64_t idle_since; /* 0 while there are some, or once the program is detached */
    size_t client_count;
    Client clients[MOST_CLIENTS]; /* oldest first */
    struct pollfd polled[FIRST_CLIENT + MOST_CLIENTS];
};

Server *server_open(Arena *arena, const ServerOptions *options, Error *error)
{
    Server *server = ARENA_NEW(arena, Server);
    server->arena = arena;
    server->options = *options;
    server->idle_since = clock_micros();
    if ((server->probe = probe_load(arena, error)) && probe_attach(server->probe, error) == 0 &&
        (server->pool = pool_start(arena, server->probe, error)))
        return server;
    server_close(server);
    return NULL;
}

static Misses unregister(Server *server, Client *client)
{
    Misses misses = probe_forget(server->probe, client->namespace);
    fd_close(&client->namespace);
    if (--server->watched == 0)
        server->idle_since = clock_micros();
    return misses;
}

/* `sweep` later takes back the client's place in the array. */
static void dismiss(Server *server, Client *client)
{
    if (client->namespace >= 0)
        unregister(server, client);
    if (client->has_ring)
        pool_give_back(server->pool, client->slot, -1);
    fd_close(&client->ring);
    if (client->account)
        client->account->connections--;
    fd_close(&client->socket);
}

/* Sockets do not block, so a client that leaves its replies unread only loses them. */
static int reply(const Client *client, Misses misses, int ring, Error *error)
{
    Reply answer = {.version = SERVICE_VERSION, .misses = misses};
    if (channel_send(client->socket, &answer, sizeof(answer), &ring, ring >= 0) < 0)
        return error_errno(error, "cannot reply");
    return 0;
}

static void refuse(Server *server, Client *client, const Error *why)
{
    Reply answer = {.version = SERVICE_VERSION, .refusal = why->code ?: EIO};
    snprintf(answer.cause, sizeof(answer.cause), "%.*s", (int)sizeof(answer.cause) - 1,
             why->message);
    channel_send(client->socket, &answer, sizeof(answer), NULL, 0); /* it may have gone */
    dismiss(server, client);
}

/* The owner of a user namespace may already do anything to the processes in it. */
static int check_ownership(int namespace, uid_t user, Error *error)
{
    struct statfs file_system;
    uid_t owner;
    if (fstatfs(namespace, &file_system) < 0 || file_system.f_type != NSFS_MAGIC ||
        ioctl(namespace, NS_GET_NSTYPE) != CLONE_NEWUSER)
        return error_set(error, EINVAL, "that is not a user namespace");
    SCOPED_FD int parent = ioctl(namespace, NS_GET_PARENT); /* which the machine's own lacks */
    if (parent < 0 || ioctl(namespace, NS_GET_OWNER_UID, &owner) < 0 || owner != user)
        return error_set(error, EPERM, "user %u does not own that namespace", user);
    return 0;
}

static int start_watching(Server *server, Client *client, int *namespace, Error *error)
{
    if (check_ownership(*namespace, client->user, error) < 0 ||
        probe_attach(server->probe, error) < 0)
        return -1;
    if (!server->watched)
        server->idle_since = clock_micros(); /* so that it is detached again if the rest fails */
    if (probe_register(server->probe, *namespace, client->slot, error) < 0)
        return -1;
    client->namespace = fd_take(namespace);
    server->watched++;
    server->idle_since = 0;
    return reply(client, (Misses){0}, -1, error);
}

/* A new ring is 4 MiB to clear, which costs a small action more than all the rest of tracing. */
static void take_back_ring(Server *server, Client *client)
{
    if (epoll_ctl(client->account->census, EPOLL_CTL_DEL, client->ring, NULL) == 0)
        client->account->rings--;
    pool_give_back(server->pool, client->slot, fd_take(&client->ring));
    client->has_ring = false;
}

static int answer_request(Server *server, Client *client, Error *error)
{
    RequestKind kind;
    SCOPED_FD int namespace = -1;
    if (request_receive(client->socket, &kind, &namespace, error) < 0) {
        if (client->finished && error->code == EPIPE)
            take_back_ring(server, client);
        return -1;
    }
    RequestKind expected = client->namespace < 0 ? REQUEST_WATCH : REQUEST_FINISH;
    if (!client->has_ring || client->finished || kind != expected)
        return error_set(error, EPROTO, "that request is out of turn");
    if (kind == REQUEST_WATCH)
        return start_watching(server, client, &namespace, error);
    if (reply(client, unregister(server, client), -1, error) < 0)
        return -1;
    client->finished = true;
    if (client->ring < 0)
        dismiss(server, client);
    return 0;
}

static int give_ring(Server *server, Client *client, Error *error)
{
    SCOPED_FD int ring = pool_take(server->pool, &client->slot, error);
    if (ring < 0)
        return -1;
    client->has_ring = true;
    if (epoll_ctl(client->account->census, EPOLL_CTL_ADD, ring, &(struct epoll_event){0}) < 0)
        return error_errno(error, "cannot account for a ring");
    client->account->rings++;
    if (reply(client, (Misses){0}, ring, error) < 0)
        return -1;
    if (server->options.reuses_rings)
        client->ring = fd_take(&ring);
    return 0;
}

/* Returns whether anybody is left waiting. */
static bool give_rings(Server *server)
{
    FOR_EACH_IN (Client *client, server->clients, server->client_count) {
        Error error;
        if (client->socket < 0 || client->has_ring || give_ring(server, client, &error) == 0)
            continue;
        if (!client->has_ring && error.code == EAGAIN)
            return true;
        refuse(server, client, &error);
    }
    return false;
}

static int recount_rings(const Server *server, Account *account, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(server->arena);
    const char *census =
        file_text(&scratch, arena_printf(&scratch, "/proc/self/fdinfo/%d", account->census));
    if (!census)
        return error_errno(error, "cannot count a user's rings");
    account->rings = 0;
    for (const char *line = census; (line = strstr(line, "\ntfd:")); line++)
        account->rings++;
    return 0;
}

/* Counts a new connection against its user, unless a limit is reached. */
static int charge(Server *server, Client *client, Error *error)
{
    struct ucred peer;
    if (getsockopt(client->socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) < 0)
        return error_errno(error, "cannot tell who is calling");
    if (server->client_count == MOST_CLIENTS)
        return error_set(error, EBUSY, "it is at its limit of %d sandboxes", MOST_CLIENTS);

    TableEntry *entry = table_insert_number(server->arena, &server->accounts, peer.uid, NULL);
    Account *account = entry->value;
    if (!account) {
        int census = epoll_create1(EPOLL_CLOEXEC);
        if (census < 0)
            return error_errno(error, "cannot open an account");
        account = entry->value = ARENA_NEW(server->arena, Account);
        account->census = census;
    }

    size_t limit = server->options.user_limit;
    if (account->rings >= limit && recount_rings(server, account, error) < 0)
        return -1;
    if (account->connections >= limit || account->rings >= limit)
        return error_set(error, EDQUOT, "user %u is at the limit of %zu sandboxes (--user-limit)",
                         peer.uid, limit);
    account->connections++;
    client->account = account;
    client->user = peer.uid;
    return 0;
}

/* False if there is no descriptor or memory for a client at present. */
static bool admit(Server *server, int listener)
{
    Client client = {.ring = -1, .namespace = -1};
    client.socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (client.socket < 0)
        return errno == EAGAIN || errno == EINTR || errno == ECONNABORTED;
    Error error;
    if (charge(server, &client, &error) == 0)
        server->clients[server->client_count++] = client;
    else
        refuse(server, &client, &error);
    return true;
}

/* Drops the dismissed clients from the array, and lists the others for poll. */
static void sweep(Server *server)
{
    size_t count = 0;
    for (size_t i = 0; i < server->client_count; i++) {
        if (server->clients[i].socket < 0)
            continue;
        server->polled[FIRST_CLIENT + count] =
            (struct pollfd){server->clients[i].socket, POLLIN, 0};
        server->clients[count++] = server->clients[i];
    }
    server->client_count = count;
}

/* Detaches if it is time to. Returns how long poll may sleep. */
static int keep_time(Server *server)
{
    if (!server->idle_since)
        return -1;
    int64_t left = server->options.idle_millis - (clock_micros() - server->idle_since) / 1000;
    if (left > 0)
        return left < INT32_MAX ? left : INT32_MAX;
    probe_detach(server->probe);
    server->idle_since = 0;
    return -1;
}

static bool at_end(int fd)
{
    char ignored[256];
    return TEMP_FAILURE_RETRY(read(fd, ignored, sizeof(ignored))) <= 0;
}

int server_run(Server *server, int listener, int stop, int lifeline, Error *error)
{
    if (fcntl(listener, F_SETFL, O_NONBLOCK) < 0)
        return error_errno(error, "cannot use the socket");
    struct pollfd *polled = server->polled;
    polled[STOP] = (struct pollfd){stop, POLLIN, 0};
    polled[LIFELINE] = (struct pollfd){lifeline, POLLIN, 0};
    for (bool accepting = true;;) {
        polled[POOL] =
            (struct pollfd){give_rings(server) ? pool_descriptor(server->pool) : -1, POLLIN, 0};
        polled[LISTENER] = (struct pollfd){accepting ? listener : -1, POLLIN, 0};
        sweep(server);
        int patience = keep_time(server);
        if (TEMP_FAILURE_RETRY(poll(polled, FIRST_CLIENT + server->client_count,
                                    accepting ? patience : RETRY_MILLIS)) < 0)
            return error_errno(error, "cannot wait for clients");
        if (polled[STOP].revents || (polled[LIFELINE].revents && at_end(lifeline)))
            return 0;
        for (size_t i = 0; i < server->client_count; i++) {
            Error why;
            if (polled[FIRST_CLIENT + i].revents &&
                answer_request(server, &server->clients[i], &why) < 0)
                refuse(server, &server->clients[i], &why);
        }
        accepting = !polled[LISTENER].revents || admit(server, listener);
    }
}

void server_close(Server *server)
{
    if (!server)
        return;
    FOR_EACH_IN (Client *client, server->clients, server->client_count)
        if (client->socket >= 0)
            dismiss(server, client);
    FOR_EACH_ENTRY (entry, &server->accounts)
        if (entry->value)
            fd_close(&((Account *)entry->value)->census);
    pool_stop(server->pool);
    probe_close(server->probe);
}
