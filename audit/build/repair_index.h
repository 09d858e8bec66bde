/* What `audit --fix` reads from the index of the audit's folder, and what it changes there. */
#pragma once

#include "base/error.h"
#include "base/table.h"

/* What Bazel's execution logs say of the rounds so far. */
typedef struct {
    Table actions; /* a set of action_key */
    Table outputs; /* from an exec path to its BuiltOutput; the logs of tests are left out */
} BuiltActions;

typedef struct {
    const char *action; /* its action_key */
    uint64_t digest;
} BuiltOutput;

/* Names one action in every round. */
const char *action_key(Arena *arena, const char *label, const char *first_output);

int built_actions_read(Arena *arena, const char *folder, BuiltActions *out, Error *error);

/*
 * Removes the Record of each action that is not among `kept`. Only an edit that was undone gave
 * rise to such an action, so no later build would replace its Record. Its outputs go too, so that
 * Bazel runs it again if another edit brings it back.
 */
int built_actions_forget_others(Arena *arena, const char *folder, const char *exec_root,
                                const BuiltActions *kept, Error *error);

/* Stores BazelFacts.refused_candidates, so that no report advises those edits. */
int repair_index_note_refused(Arena *arena, const char *folder, const Strings *refused,
                              Error *error);
