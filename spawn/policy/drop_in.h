/* The settings that a call of linux-sandbox asks for, each with its flag as its source. */
#pragma once

#include "bazel/sandbox/call.h"
#include "spawn/policy/settings.h"

/* `call->directory` is set. */
Settings drop_in_settings(Arena *arena, const SandboxCall *call);

/*
 * The settings of such a call, for a new sandbox in place of the folder `sandbox`: without the
 * paths that lay in it, and with a private /tmp if Bazel had given it one.
 */
Settings drop_in_settings_anew(Arena *arena, const Confinement *recorded, const char *sandbox);

/* Adds to the Confinement of a call's settings what only the call can say. */
void drop_in_complete(const SandboxCall *call, Confinement *confinement);
