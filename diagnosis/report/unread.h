/* What declared inputs that nothing reads cost a build, and where they come from. */
#pragma once

#include "base/table.h"
#include "proto/record.pb-c.h"
#include "proto/report.pb-c.h"

/* A zeroed one is empty. */
typedef struct {
    Table actions;   /* by their two keys, so that each counts once */
    Table mnemonics; /* to the sums */
} UnreadSums;

/* For a successful action with `declared` inputs that a user listed, of which it left `unread`. */
void unread_add_action(Arena *arena, UnreadSums *sums, const Record *record, size_t declared,
                       size_t unread);

/* The longer comes first. Only whole seconds count, so that noise does not reorder a report. */
static inline int unread_compare_times(uint64_t a_micros, uint64_t b_micros)
{
    uint64_t a = a_micros / 1000000, b = b_micros / 1000000;
    return (a < b) - (a > b);
}

/* Fills in the report's `key_on_reads`, and its `unused_entries` from its `unused_inputs`. */
void unread_close(Arena *arena, const UnreadSums *sums, Report *report);
