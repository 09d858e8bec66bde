#include "base/netlink.h"

#include <dlfcn.h>
#include <libmnl/libmnl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"

enum {
    SEQUENCE = 1,
    BUFFER_SIZE = 32 << 10, /* the most that the kernel puts in one message of a dump */
};

static const unsigned char library_bytes[] = {
#include "base/libmnl.inc"
};

#define FUNCTIONS(X)                                                                               \
    X(socket_open2);                                                                               \
    X(socket_close);                                                                               \
    X(socket_sendto);                                                                              \
    X(socket_recvfrom);                                                                            \
    X(cb_run);                                                                                     \
    X(nlmsg_put_header);                                                                           \
    X(nlmsg_put_extra_header);                                                                     \
    X(nlmsg_get_payload);                                                                          \
    X(nlmsg_get_payload_len);                                                                      \
    X(attr_parse);                                                                                 \
    X(attr_get_type);                                                                              \
    X(attr_get_payload);                                                                           \
    X(attr_get_payload_len)
#define DECLARE(name) typeof(&mnl_##name) name
#define RESOLVE(name) mnl.name = dlsym(library, "mnl_" #name)

static struct {
    FUNCTIONS(DECLARE);
} mnl;

static int load_library(Error *error)
{
    if (mnl.cb_run)
        return 0;
    SCOPED_FD int file = memfd_create("libmnl", MFD_CLOEXEC);
    if (file < 0 || fd_write_all(file, library_bytes, sizeof(library_bytes)) < 0)
        return error_errno(error, "unpack libmnl");
    char path[sizeof("/proc/self/fd/2147483647")];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
    /* A security module may refuse to map code from memory, and allow the host's own copy. */
    void *library = dlopen(path, RTLD_NOW) ?: dlopen("libmnl.so.0", RTLD_NOW);
    if (!library)
        return error_set(error, ELIBACC, "load libmnl: %s", dlerror());
    FUNCTIONS(RESOLVE);
    return 0;
}

static void close_socket(struct mnl_socket **socket)
{
    if (*socket)
        mnl.socket_close(*socket);
}

static int take_reply(const struct nlmsghdr *reply, void *data)
{
    const NetlinkRequest *request = data;
    if (request->take && mnl.nlmsg_get_payload_len(reply) >= request->reply_size)
        request->take(reply, mnl.nlmsg_get_payload(reply), request->context);
    return MNL_CB_OK;
}

int netlink_ask(const NetlinkRequest *request, Error *error)
{
    if (load_library(error) < 0)
        return -1;
    char buffer[BUFFER_SIZE] __attribute__((aligned(MNL_ALIGNTO)));
    struct nlmsghdr *message = mnl.nlmsg_put_header(buffer);
    message->nlmsg_type = request->type;
    message->nlmsg_flags = NLM_F_REQUEST | (request->dump ? NLM_F_DUMP : NLM_F_ACK);
    message->nlmsg_seq = SEQUENCE;
    memcpy(mnl.nlmsg_put_extra_header(message, request->header_size), request->header,
           request->header_size);

    SCOPED(close_socket) struct mnl_socket *socket = mnl.socket_open2(request->bus, SOCK_CLOEXEC);
    if (!socket || mnl.socket_sendto(socket, message, message->nlmsg_len) < 0)
        return error_errno(error, "send a netlink request");
    int result = MNL_CB_OK;
    while (result == MNL_CB_OK) {
        ssize_t length = TEMP_FAILURE_RETRY(mnl.socket_recvfrom(socket, buffer, sizeof(buffer)));
        result = length < 0 ? MNL_CB_ERROR
                            : mnl.cb_run(buffer, length, SEQUENCE, 0, take_reply, (void *)request);
    }
    return result == MNL_CB_ERROR ? error_errno(error, "the kernel's answer over netlink") : 0;
}

typedef struct {
    uint16_t type;
    const struct nlattr *found;
} AttributeSearch;

static int match_attribute(const struct nlattr *attribute, void *data)
{
    AttributeSearch *search = data;
    if (mnl.attr_get_type(attribute) == search->type)
        search->found = attribute;
    return MNL_CB_OK;
}

const void *netlink_attribute(const struct nlmsghdr *reply, size_t header_size, uint16_t type,
                              size_t *size)
{
    AttributeSearch search = {.type = type};
    mnl.attr_parse(reply, header_size, match_attribute, &search);
    *size = search.found ? mnl.attr_get_payload_len(search.found) : 0;
    return search.found ? mnl.attr_get_payload(search.found) : NULL;
}
