#include "bpf/service/client.h"

#include <sys/socket.h>

#include "base/caller.h"
#include "base/channel.h"

enum {
    /* Enough for systemd to start the service on a busy machine. */
    PATIENCE_SECONDS = 20
};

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
