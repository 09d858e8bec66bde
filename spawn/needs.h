/* The host paths that an action cannot do without, and that its sandbox might cover. */
#pragma once

#include "base/table.h"
#include "spawn/launch.h"

/*
 * With a private /tmp: its workspace, execroot, output base and home, and wherever its inputs
 * really are. A single source file that is itself a link into /tmp is followed only in actions of
 * up to 256 inputs. On a host that is absent: the source of each link in its forest, and no more.
 */
Table needs_find(const Launch *launch, const Record *record, const Inputs *entries);

/* The workspace, the output base and the shared execroot, unless an earlier one holds it. */
Strings needs_tree_folders(Arena *arena, const Action *action);
