/*
 * Which accesses to the host are to the base system, which nearly every action uses and no team
 * keys on. Too much here means stale results; too little, and laptops lose CI's hits. The lists are
 * in diagnosis/knowledge/tools/base_system.rules.
 */
#pragma once

#include "base/table.h"
#include "diagnosis/layout.h"
#include "diagnosis/programs.h"

typedef struct BaseSystem BaseSystem;

/* `declared` has a value for each real path that the survey found to be an input. */
BaseSystem *base_system_of(Layout *layout, Programs *programs, const Table *declared);

/* Call it for each lookup outside the sandbox, in the trace's order. */
bool base_system_covers(BaseSystem *base, const Access *access);

/* A hash of what a policy adds to the lists. `rules` may be NULL. */
uint64_t base_system_digest(const Rules *rules);
