/*
 * Why the actions of the last build ran. The index has two versions of each action, and for a miss
 * how it differs from the cache's. A changed input that another action made is followed to that
 * action, until only first causes remain.
 */
#pragma once

#include "audit/index/index.h"
#include "proto/why.pb-c.h"

typedef struct {
    Strings patterns; /* of targets; with none, all that the last build executed */
    bool lists_actions;
} WhyRequest;

/* NULL if a pattern names no action that the index knows. */
Why *why_ask(Arena *arena, Index *index, const WhyRequest *request, Error *error);
