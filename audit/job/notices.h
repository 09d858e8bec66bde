/* Messages for Bazel's console. */
#pragma once

#include "base/arena.h"
#include "proto/strategy.pb-c.h"

/* The text has been escaped already. */
StrategyNotice *notices_add(Arena *arena, StrategyReply *reply, StrategyNotice__Level level,
                            const char *text);

/* These three escape users' bytes. A warning begins "spinney: ". */
StrategyNotice *notices_add_line(Arena *arena, StrategyReply *reply, StrategyNotice__Level level,
                                 const char *line);
void notices_warn(Arena *arena, StrategyReply *reply, const char *message);
void notices_inform(Arena *arena, StrategyReply *reply, const char *line);
