/* Who the command is, and the privileges that it does not have. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "proto/confinement.pb-c.h"

typedef struct {
    uid_t outer_uid, inner_uid;
    gid_t outer_gid, inner_gid;
    bool unmapped; /* no map can be written, so the command sees itself as nobody */
    bool raw_sockets;
} Identity;

/* Called outside, before the user namespace exists. */
Identity identity_choose(const Confinement *confinement);

/* Called by the first process of the new user namespace. */
int identity_map(const Identity *identity, Error *error);

/* Gives up capabilities for good: no later exec brings any back, not even root's. */
int identity_drop_privileges(const Identity *identity, Error *error);
