/* Who the command is, and which privileges it has. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"
#include "proto/confinement.pb-c.h"

typedef struct {
    uid_t outer_uid, inner_uid;
    gid_t outer_gid, inner_gid;
    bool unmapped;      /* no map can be written, so the command sees itself as nobody */
    bool maps_everyone; /* each user and group is itself, and not only the caller's */
    bool capable; /* it keeps its capabilities: as root, those over the sandbox's namespaces */
    bool keeps_bounding_set;
    bool raw_sockets; /* it keeps only CAP_NET_RAW */
} Identity;

/* Called outside, before the user namespace exists. */
Identity identity_choose(const Confinement *confinement);

/* With `maps_everyone` only. Called outside, where the privilege to do this is. */
int identity_map_everyone(Arena *arena, pid_t init, Error *error);

/* Otherwise: called by the first process of the new user namespace. */
int identity_map(const Identity *identity, Error *error);

/* Gives up for good what the command is not to have: no later exec brings it back. */
int identity_drop_privileges(const Identity *identity, Error *error);
