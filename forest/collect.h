/* Takes an action's outputs out of its execroot, once every process is gone. Follows no link. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "proto/record.pb-c.h"

/*
 * Refuses, before anything runs, an output that would go through a link or replace sources.
 *
 * An output takes the place of whatever has its name. In bazel-out that is an earlier output. But
 * a spec's execroot may be the workspace itself, and then it may be a folder of sources. So outside
 * bazel-out a delivered folder is marked, and a folder that holds anything is replaced only if it
 * has the mark.
 */
int collect_check(Arena *arena, const Action *action, const char *destination, Error *error);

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
