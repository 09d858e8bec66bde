/*
 * Forests of links that earlier actions have finished with.
 *
 * On disk, making and removing a link costs ten times as much as reading one, and the actions of a
 * build have most of their inputs in common. So a small forest is put by when its action has ended,
 * and the next action of that mnemonic takes it over. Nothing in a spare is trusted: every entry is
 * compared with the new plan, and removed unless it is just what would have been planted.
 */
#pragma once

#include "forest/plan.h"
#include "forest/sandbox_folder.h"
#include "proto/trace.pb-c.h"

/*
 * Moves a spare into the sandbox as `place`, a path beneath BAZEL_EXEC_ROOTS, if one is at hand.
 * `missing` gets the entries that are still to be planted.
 */
int spare_take(Arena *arena, const Plan *plan, const SandboxFolder *sandbox, const char *place,
               Inputs *missing, Error *error);

/*
 * Puts the sandbox's forest by, once its outputs have been moved out, if the trace shows that the
 * action changed nothing else there. `exec_root` is where the action saw it.
 */
void spare_put(Arena *arena, const Action *action, const SandboxFolder *sandbox,
               const char *exec_root, const Trace *trace);
