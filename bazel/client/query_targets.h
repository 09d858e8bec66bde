/* From the answer to a query to the BazelTargets that are stored with an audit. */
#pragma once

#include "bazel/client/facts.h"
#include "bazel/client/query.pb-c.h"

typedef struct {
    Arena *arena;
    Table all;        /* from a normal label to its QueryTarget */
    Table generators; /* from the label of a declared output to that of its rule */
} QueryTargets;

/* Borrows the result. */
QueryTargets query_targets_index(Arena *arena, const QueryResult *result);

/* Adds every rule to the facts, and the source files that the questions may be about. */
void query_targets_describe(const QueryTargets *targets, const BazelQuestions *questions,
                            BazelFacts *facts);
