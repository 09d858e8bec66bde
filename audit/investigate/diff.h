/* What changed between two Records, two folders of them, or two execution logs. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/text.h"
#include "proto/policy.pb-c.h"

typedef struct {
    const char *before, *after; /* paths */
    const Rules *rules;
    bool show_env; /* otherwise a variable is only said to have changed */
} DiffRequest;

/* Appends the differences by topic, escaped. Returns 1 if there are any, or else 0 or -1. */
int diff_describe(const DiffRequest *request, Text *out, Error *error);
