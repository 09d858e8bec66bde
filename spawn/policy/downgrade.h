/* Settings that could not be enforced as they were asked for. None changes without a word. */
#pragma once

#include "base/string_list.h"
#include "proto/confinement.pb-c.h"

/* A sentence for each: `network is "shared": WHY`. */
Strings downgrades_in_words(Arena *arena, const Confinement *confinement);

/* Records that `name`, a setting or a path, is really `value`, over whatever it was. */
void downgrade_note(Arena *arena, Confinement *confinement, const char *name, const char *value,
                    const char *why);
