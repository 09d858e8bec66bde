/* The library that a rerun's programs preload. Spinney holds its bytes within itself. */
#pragma once

#include "audit/experiment/preload/settings.h"
#include "base/arena.h"
#include "base/error.h"
#include "proto/record.pb-c.h"

/* Why no program could preload a file in this folder, or NULL if nothing stands in the way. */
const char *preload_obstacle(const char *folder);

/* Writes a copy that has these settings to `path`, and has the action's programs load it. */
int preload_install(Arena *arena, const PreloadSettings *settings, const char *path, Action *action,
                    Confinement *confinement, Error *error);
