/*
 * How two versions of one action differ. `why` and `diff` both ask here, whether the versions come
 * from the index, a cache, Records or execution logs.
 */
#pragma once

#include "audit/index/index.h"

/*
 * Adds the differences in the command, the platform, the inputs and the outputs. Inputs that both
 * have may be left out of both. No variable's value and no secret gets into a Change.
 */
void changes_in_action(Arena *arena, const Action *before, const Action *after, Changes *out);

/* The same for two stored KeyParts. The runs of inputs that they share are not read. */
void changes_in_parts(Arena *arena, Index *old_index, uint64_t old_parts, Index *new_index,
                      uint64_t new_parts, Changes *out);

/* Adds each input that both have, and whose states are known and differ. */
void changes_in_observed(Arena *arena, const ObservedInputs *before, const ObservedInputs *after,
                         Changes *out);

/* From names to values, less those that Bazel adds for one sandbox, which are in no key. */
Table changes_variables_of(Arena *arena, const Action *action);

Change *changes_add(Arena *arena, Changes *changes, Change__Kind kind, const char *subject);

/* "a/b.c changed", "the argument -O2 was added". It is not escaped. */
const char *change_in_words(Arena *arena, const Change *change);

/* A copy for others to compare with: its secrets are hidden, and its variables' values hashed. */
Action *changes_publish(Arena *arena, const Action *action);
