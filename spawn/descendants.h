/* Ends the processes that a command left behind. */
#pragma once

#include "bpf/trace/proc.h"

/* Reaps the children that have ended, and says whether any is left. */
bool descendants_remain(void);

/* For PID 1 of a sandbox: kills and reaps every other process. */
void descendants_end_namespace(void);

/* The caller's children. */
Pids descendants_children(Arena *arena);

/* For a subreaper: kills and reaps its children and their orphans, except for those in `spared`. */
void descendants_end(const Arena *model, Pids spared);
