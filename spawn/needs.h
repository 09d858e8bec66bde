/* The host paths that an action cannot do without, and that a private /tmp might cover. */
#pragma once

#include "forest/plan.h"

/*
 * Its workspace, execroot, output base and home, and wherever its inputs really are. A single
 * source file that is itself a link into /tmp is followed only in actions of up to 256 inputs.
 */
Strings needs_list(Arena *arena, const Action *action, const Inputs *entries, const char *home);

/* Each input's source and nothing else, for a forest of links on a host that is absent. */
Strings needs_of_each_input(Arena *arena, const Action *action, const Inputs *entries);

/* The workspace, the output base and the shared execroot, unless an earlier one holds it. */
Strings needs_tree_folders(Arena *arena, const Action *action);
