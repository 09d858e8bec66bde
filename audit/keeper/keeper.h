/*
 * The keeper: the one process that has the index during a command of Bazel, and decides which
 * results may be used, which fail the gate, and where they are stored. proto/keeper.proto describes
 * the conversation, and docs/results.md what it promises.
 */
#pragma once

#include "audit/job/job.h"
#include "proto/keeper.pb-c.h"

typedef struct Keeper Keeper;

/*
 * Answers the first request, whose flags `options` are. `home` is the client's, with links
 * resolved. NULL if that failed, and the reply then says why.
 */
Keeper *keeper_open(Arena *arena, const KeeperRequest *request, const JobOptions *options,
                    const char *home, KeeperReply *reply);

/* A reply that says nothing yet. */
KeeperReply *keeper_reply_new(Arena *arena);

/* Answers all others, until CLOSE or the end of the input. */
int keeper_serve(Keeper *keeper, int input, int output, Error *error);
