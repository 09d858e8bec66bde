/* Findings as people read them. Users' bytes are escaped. */
#pragma once

#include <stdbool.h>

#include "base/text.h"
#include "proto/diagnosis.pb-c.h"

/* One entry for `count` findings with one cause, beginning "error: " or "warning: ". */
void print_cause(Text *out, Finding *const *findings, size_t count, bool colour);

/* The same without that first word or colour, for Bazel, which adds its own. */
void print_cause_without_level(Text *out, Finding *const *findings, size_t count);

/* The errors and warnings, grouped by cause, and any gaps. Nothing for a clean action. */
void print_diagnosis(Text *out, const Diagnosis *diagnosis, bool colour);
