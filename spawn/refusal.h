/* Why a host refuses user namespaces, and what its administrator can do about it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Rewrites the error from creating the namespaces, if it has a known cause. Returns -1. */
int refusal_of_namespaces(Arena *arena, Error *error);

/* The same, for the first use of a capability within them. */
int refusal_of_capabilities(Arena *arena, Error *error);
