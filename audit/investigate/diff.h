/* What changed between two Records, two folders of them, or two execution logs. */
#pragma once

#include "audit/investigate/facts.h"
#include "base/error.h"

typedef struct {
    const char *before, *after; /* paths */
    const Rules *rules;
    bool show_env; /* otherwise a variable is only said to have changed */
} DiffRequest;

typedef struct {
    Strings lines[TOPIC_COUNT]; /* not escaped */
    /* Only an audit stores the host's packages; for other Records this machine was asked. */
    bool versions_are_todays;
    bool outputs_not_compared; /* likewise, only an audit stores their digests */
    bool inputs_not_compared;  /* and only the strategy knows those of inputs */
} Differences;

int diff_take(Arena *arena, const DiffRequest *request, Differences *out, Error *error);
