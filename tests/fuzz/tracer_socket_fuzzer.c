#include <fcntl.h>
#include <sys/socket.h>

#include "base/channel.h"
#include "bpf/service/protocol.h"
#include "tests/fuzz/fuzz.h"

static int lowest_free_descriptor(void)
{
    SCOPED_FD int fd = open("/", O_PATH | O_CLOEXEC);
    return fd;
}

/*
 * The first byte says how many descriptors come with the rest, which is read as a request and then
 * as a reply. Neither leaks a descriptor, and a request to watch always brings one.
 */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int ends[2];
    if (!size || size > 4096 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return 0;
    SCOPED_FD int client = ends[0], service = ends[1], gift = open("/", O_PATH | O_CLOEXEC);
    const int gifts[CHANNEL_MOST_FDS] = {gift, gift, gift, gift};
    int before = lowest_free_descriptor(), received = -1;
    for (int i = 0; i < 2; i++)
        if (channel_send(client, data + 1, size - 1, gifts, data[0] % (CHANNEL_MOST_FDS + 1)) < 0)
            abort();

    Error error;
    RequestKind kind;
    if (request_receive(service, &kind, &received, &error) == 0 &&
        (kind == REQUEST_WATCH) != (received >= 0))
        abort();
    fd_close(&received);
    Misses misses;
    if ((reply_receive(service, &misses, &received, &error) == 0) != (received >= 0))
        abort();
    fd_close(&received);
    if (lowest_free_descriptor() != before)
        abort();
    return 0;
}
