/*
 * What the system's file demands of every run. A value that merely is the default is tightened to
 * fit. One that a later layer asked for is refused, so that nobody runs under a surprise.
 */
#pragma once

#include "base/error.h"
#include "spawn/policy/settings.h"

/* One require() call. */
typedef struct {
    SettingList terms;    /* named after its arguments */
    bool limits_writable; /* it has `writable_within`, which may be empty */
    const char *source;
    const char *justification; /* or NULL */
} Requirement;

typedef struct {
    Requirement *items;
    size_t count;
    bool only_check; /* tighten nothing: refuse that too */
} Requirements;

/* Call it once every other layer is in place. */
int requirements_enforce(const Requirements *requirements, Settings *settings, Error *error);
