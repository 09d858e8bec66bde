/* The direct reasons for which one action was executed. */
#pragma once

#include "audit/index/index.h"
#include "proto/why.pb-c.h"

typedef enum {
    AGAINST_EARLIER, /* its last version in this output base */
    AGAINST_CACHE,   /* what the cache last stored for its target and output */
    AGAINST_COUNT,
} Against;

typedef struct {
    Changes changes;
    /* Without any change: what kind of reason there is instead, and that in words; or NULL. */
    FirstCause__Kind kind;
    const char *text;
} DirectReasons;

/* There are none against the cache unless the action missed it, or may not use it. */
DirectReasons direct_reasons(Arena *arena, Index *index, const IndexedAction *action,
                             Against against);

/* What to do about a first cause of a known kind, or "". */
const char *direct_cure(Arena *arena, const Index *index, const Change *change, Against against);
