/* The sandbox's network. */
#pragma once

#include "base/error.h"
#include "proto/confinement.pb-c.h"

/*
 * Moves the caller into a network of its own, unless it is to share the host's. This is the
 * slowest namespace to make, so init makes it while the supervisor is busy with the tracer.
 */
int network_enter(Confinement__Network network, Error *error);
