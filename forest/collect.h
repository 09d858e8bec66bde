/* Takes an action's outputs out of its execroot, once every process is gone. Follows no link. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/string_list.h"
#include "proto/record.pb-c.h"

/*
 * Notes in `outcome` what stands at each output in the execroot `forest`, and which links are
 * among them. `passing` is the folders that are about to go, by each name that the command had for
 * them. It is empty if the execroot is not ours.
 */
void collect_inspect(Arena *arena, const Action *action, const char *forest, const Strings *passing,
                     Outcome *outcome);

/*
 * Moves the inspected outputs under `destination`. Each appears whole or not at all, also across
 * file systems. What a killed command made may be cut short, so then only optional outputs, which
 * are logs and the like, are moved.
 */
int collect_deliver(Arena *arena, const Action *action, const char *forest, const char *destination,
                    const Outcome *outcome, Error *error);

/* Marks the links that lead nowhere from under `destination`, or from the shared execroot. */
void collect_find_dangling(Arena *arena, const Action *action, const char *destination,
                           Outcome *outcome);
