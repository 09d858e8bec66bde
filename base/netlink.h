/*
 * Requests to the kernel over netlink, through libmnl.
 *
 * Spinney's program is copied by itself to places that may lack the library, such as Bazel's
 * install base and remote workers, and Debian has no static libmnl. So the program carries the
 * shared library's bytes, and loads them when they are first needed. Most actions never pay for
 * that.
 */
#pragma once

#include <linux/netlink.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    int bus;       /* such as NETLINK_ROUTE */
    uint16_t type; /* such as RTM_NEWLINK */
    bool dump;     /* it asks for a list, where any other request is only acknowledged */
    const void *header;
    size_t header_size;

    /* Gets each entry of a dump, which starts with a header of at least `reply_size` bytes. */
    void (*take)(const struct nlmsghdr *reply, const void *header, void *context);
    size_t reply_size;
    void *context;
} NetlinkRequest;

/* Returns once the kernel has answered in full. For one thread. */
int netlink_ask(const NetlinkRequest *request, Error *error);

/* The payload of one attribute of a reply, with its size; or NULL. */
const void *netlink_attribute(const struct nlmsghdr *reply, size_t header_size, uint16_t type,
                              size_t *size);
