#include "base/channel.h"

#include <string.h>
#include <sys/socket.h>

#include "base/scope.h"

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(CHANNEL_MOST_FDS * sizeof(int))];
} Control;

int channel_send(int socket, const void *message, size_t size, const int *fds, size_t fd_count)
{
    Control control = {.bytes = {0}};
    struct msghdr header = {.msg_iov = &(struct iovec){(void *)message, size}, .msg_iovlen = 1};
    if (fd_count > CHANNEL_MOST_FDS) {
        errno = EINVAL;
        return -1;
    }
    if (fd_count) {
        header.msg_control = &control;
        header.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
        control.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), fds, fd_count * sizeof(int));
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

ssize_t channel_receive(int socket, void *message, size_t size, int *fds, size_t fd_count)
{
    Control control = {.bytes = {0}};
    struct msghdr header = {
        .msg_iov = &(struct iovec){message, size},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof(control),
    };
    for (size_t i = 0; i < fd_count; i++)
        fds[i] = -1;
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_CMSG_CLOEXEC));
    if (length < 0)
        return -1;

    int received[CHANNEL_MOST_FDS];
    size_t count = 0;
    if (header.msg_controllen && control.header.cmsg_type == SCM_RIGHTS)
        count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
    memcpy(received, control.bytes + CMSG_LEN(0), count * sizeof(int));
    if (count > fd_count || header.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) {
        for (size_t i = 0; i < count; i++)
            fd_close(&received[i]);
        errno = EMSGSIZE;
        return -1;
    }
    for (size_t i = 0; i < count; i++)
        fds[i] = received[i];
    return length;
}
