#include "bpf/service/protocol.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/channel.h"
#include "base/path.h"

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

int socket_at_path(int socket, const char *path, bool listening)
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
