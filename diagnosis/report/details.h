/* The evidence of a finding as rows of a key and a value, which every text format shows alike. */
#pragma once

#include "base/arena.h"
#include "proto/diagnosis.pb-c.h"

typedef struct {
    const char *key;   /* "depends on" */
    const char *value; /* never empty; it holds users' bytes as they are */
} FindingDetail;

typedef struct {
    FindingDetail *items;
    size_t count;
} FindingDetails;

/* All that stands between a finding's `why` and its `fix`. */
FindingDetails finding_details(Arena *arena, const Finding *finding);

/* Appends a row, unless the value is empty. */
void finding_details_add(Arena *arena, FindingDetails *details, const char *key, const char *value);
