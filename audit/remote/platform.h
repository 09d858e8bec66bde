/* What an execution platform says of its workers. */
#pragma once

#include "base/arena.h"
#include "proto/action.pb-c.h"
#include "proto/keeper.pb-c.h"

/*
 * Why Spinney's program cannot run on this platform's workers, or NULL if nothing says so.
 * `architecture` is the program's own, as `uname -m` spells it.
 */
const char *remote_platform_obstacle(Arena *arena, const RemotePlatform *platform,
                                     const Action *action, const char *architecture);

/* As in RemoteHost. The other properties stay out, since they may hold a registry's password. */
const char *remote_platform_name(Arena *arena, const RemotePlatform *platform,
                                 const Action *action);
