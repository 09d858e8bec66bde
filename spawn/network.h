/* A new network namespace's one device. */
#pragma once

#include "base/error.h"

int network_raise_loopback(Error *error);
