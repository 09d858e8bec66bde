/* Messages with descriptors, over a Unix socket of type SOCK_SEQPACKET. Failures set errno. */
#pragma once

#include <sys/types.h>

enum {
    CHANNEL_MOST_FDS = 4
};

/* Sends one message, without raising SIGPIPE. The descriptors stay the caller's. */
int channel_send(int socket, const void *message, size_t size, const int *fds, size_t fd_count);

/*
 * Receives one message and returns its size, or 0 if the peer is gone. `fds` is filled with the
 * descriptors that came, close-on-exec, and then with -1. A message that is too long or brings too
 * many descriptors is EMSGSIZE, and leaves none open.
 */
ssize_t channel_receive(int socket, void *message, size_t size, int *fds, size_t fd_count);
