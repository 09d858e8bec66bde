#include "bpf/service/protocol.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/caller.h"
#include "base/channel.h"
#include "base/folder.h"
#include "base/path.h"

enum {
    /* Enough for systemd to start the service on a busy machine. */
    PATIENCE_SECONDS = 20
};

int request_receive(int socket, RequestKind *kind, int *namespace, Error *error)
{
    ServiceRequest request;
    SCOPED_FD int fd = -1;
    ssize_t length = channel_receive(socket, &request, sizeof(request), &fd, 1);
    if (length == 0 || (length < 0 && errno != EMSGSIZE))
        return error_set(error, EPIPE, "the client has gone");
    if (length != sizeof(request) || request.version != SERVICE_VERSION ||
        request.kind != (fd < 0 ? REQUEST_FINISH : REQUEST_WATCH))
        return error_set(error, EPROTO, "that is not a request of version %d", SERVICE_VERSION);
    *kind = request.kind;
    *namespace = fd_take(&fd);
    return 0;
}

int reply_receive(int socket, Misses *misses, int *ring, Error *error)
{
    Reply reply;
    SCOPED_FD int fd = -1;
    ssize_t length = channel_receive(socket, &reply, sizeof(reply), &fd, 1);
    if (length < 0 && errno == EAGAIN)
        return error_set(error, ETIMEDOUT, "it does not answer");
    if (length == 0 || (length < 0 && errno != EMSGSIZE))
        return error_set(error, EPIPE, "it hung up");
    if (length != sizeof(reply) || reply.version != SERVICE_VERSION)
        return error_set(error, EPROTO, "it is from another release of Spinney");
    if (reply.refusal)
        return error_set(error, reply.refusal, "%.*s", (int)sizeof(reply.cause), reply.cause);
    if (ring && fd < 0)
        return error_set(error, EPROTO, "it sent no ring");
    if (ring)
        *ring = fd_take(&fd);
    if (misses)
        *misses = reply.misses;
    return 0;
}

/* Calls bind or connect, with a path of any length. Fails with errno. */
static int socket_at_path(int socket, const char *path, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int room = sizeof(address.sun_path);
    SCOPED_FD int folder = -1;
    if (snprintf(address.sun_path, room, "%s", path) >= room) {
        SCOPED_ARENA Arena scratch = {0};
        if ((folder = open(path_parent(&scratch, path), O_PATH | O_CLOEXEC)) < 0)
            return -1;
        if (snprintf(address.sun_path, room, "/proc/self/fd/%d/%s", folder, path_name(path)) >=
            room) {
            errno = ENAMETOOLONG;
            return -1;
        }
    }
    if (listening)
        return bind(socket, (struct sockaddr *)&address, sizeof(address));
    return TEMP_FAILURE_RETRY(connect(socket, (struct sockaddr *)&address, sizeof(address)));
}

const char *service_socket_path(const char *path)
{
    path = path ?: caller.tracer_socket;
    return path && *path ? path : SERVICE_SOCKET;
}

int service_connect(const char *path, int *ring, Error *error)
{
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    SCOPED_FD int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection < 0 ||
        setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) < 0 ||
        setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) < 0 ||
        socket_at_path(connection, path, false) < 0)
        return error_errno(error, "no tracer service at %s", path);
    if (reply_receive(connection, NULL, ring, error) < 0)
        return error_wrap(error, "the tracer service at %s", path);
    return fd_take(&connection);
}

int service_ask(int connection, RequestKind kind, int namespace, Error *error)
{
    ServiceRequest request = {SERVICE_VERSION, kind};
    if (channel_send(connection, &request, sizeof(request), &namespace, namespace >= 0) < 0)
        return error_errno(error, "cannot reach the tracer service");
    return 0;
}

bool listener_answers(const char *path)
{
    SCOPED_FD int probe = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return socket_at_path(probe, path, false) == 0 || errno == EAGAIN;
}

static int clear_stale(const char *path, Error *error)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return 0; /* bind says why, if it matters */
    if (!S_ISSOCK(status.st_mode))
        return error_set(error, EEXIST, "%s exists, and is not a socket", path);
    if (listener_answers(path) || errno != ECONNREFUSED)
        return error_set(error, EADDRINUSE, "another service is listening at %s", path);
    return unlink(path) < 0 ? error_errno(error, "cannot remove the stale socket %s", path) : 0;
}

int listener_open(Arena *arena, const char *path, bool private, Error *error)
{
    if (folder_make(arena, path_parent(arena, path), 0755, error) < 0 ||
        clear_stale(path, error) < 0)
        return -1;
    SCOPED_FD int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    /* A chmod afterwards could be led to another file. */
    mode_t mask = umask(private ? 0177 : 0111);
    int bound = listener < 0 ? -1 : socket_at_path(listener, path, true);
    umask(mask);
    if (bound < 0 || listen(listener, SOMAXCONN) < 0)
        return error_errno(error, "cannot listen at %s", path);
    return fd_take(&listener);
}
