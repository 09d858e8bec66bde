/* What Bazel's side of the strategy sends, as proto/strategy.proto describes it. */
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
