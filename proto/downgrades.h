/* The settings of a Confinement that could not be enforced as they were asked for. */
#pragma once

#include "base/string_list.h"
#include "proto/confinement.pb-c.h"

/* The layer of such a Setting. Its source says why. */
#define DOWNGRADE_LAYER "backend"

/* A sentence for each: `network is "shared": WHY`. */
Strings downgrades_in_words(Arena *arena, const Confinement *confinement);
