/* Changes every string of a message, at any depth. */
#pragma once

#include "base/arena.h"

/* Returns `text` itself to leave it as it is. It is not given the empty string. */
typedef const char *StringMap(const void *context, const char *text);

/* Returns the message itself if nothing changed, or else a copy that shares what did not. */
void *message_map_strings(Arena *arena, const void *message, StringMap *map, const void *context);
