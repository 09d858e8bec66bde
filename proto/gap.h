#pragma once

#include "proto/codec/message.h"
#include "proto/trace.pb-c.h"

/* A gap that has occurred once. */
static inline Gap *gap_new(Arena *arena, const char *kind, const char *detail)
{
    Gap *gap = message_new(arena, &gap__descriptor);
    gap->kind = kind;
    gap->count = 1;
    gap->detail = detail;
    return gap;
}

static inline void trace_add_gap(Arena *arena, Trace *trace, const char *kind, const char *detail)
{
    FIELD_ADD(arena, trace, gaps, gap_new(arena, kind, detail));
}
