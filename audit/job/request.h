/* The requests of Bazel's side of the strategy, and the replies: see proto/strategy.proto. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "proto/strategy.pb-c.h"

/* Reads one request, which has an Action. NULL on failure: ENODATA if the input has ended. */
StrategyRequest *request_read(Arena *arena, int input, Error *error);

/* The same for a message of any type; and its counterpart, which sends the reply. */
void *request_read_any(Arena *arena, int input, const ProtobufCMessageDescriptor *type,
                       Error *error);
int request_answer(Arena *arena, int output, const ProtobufCMessage *reply, Error *error);

/* Puts the inputs that the request left out back in its Action. `remembered` may be NULL. */
int request_restore_inputs(Arena *arena, StrategyRequest *request, const Action *remembered,
                           Error *error);

/* Adds a message for Bazel's console, whose text has been escaped already. */
StrategyNotice *notices_add(Arena *arena, StrategyReply *reply, StrategyNotice__Level level,
                            const char *text);

/* These three escape users' bytes. The last two take a literal format, as printf does. */
StrategyNotice *notices_add_line(Arena *arena, StrategyReply *reply, StrategyNotice__Level level,
                                 const char *line);
#define notices_warn(arena, reply, ...)                                                            \
    notices_add_line(arena, reply, STRATEGY_NOTICE__LEVEL__WARNING,                                \
                     arena_printf(arena, "spinney: " __VA_ARGS__))
#define notices_inform(arena, reply, ...)                                                          \
    notices_add_line(arena, reply, STRATEGY_NOTICE__LEVEL__INFO, arena_printf(arena, __VA_ARGS__))
