/* What all readers of a trace need to know of an Access. */
#pragma once

#include "proto/trace.pb-c.h"

/* Where it led. */
static inline const char *access_path(const Access *access)
{
    return *access->resolved ? access->resolved : access->requested;
}
