/* The backend for hosts without user namespaces: outside writes are refused, and no more. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "proto/confinement.pb-c.h"

/*
 * Changes `confinement` to what this backend really enforces, noting each change as a Setting of
 * the layer "backend". Settings that hide or replace paths cannot be had at all, and are refused.
 */
int landlock_adapt(Arena *arena, Confinement *confinement, Error *error);

/* Adds the devices that programs expect to write to. */
void landlock_add_devices(Arena *arena, Strings *writable);

/* Lets this process and its descendants write only to their streams and beneath `writable`. */
int landlock_restrict(const Strings *writable, Error *error);
