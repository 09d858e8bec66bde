/* Findings and Reports as people read them. Users' bytes are escaped. */
#pragma once

#include "base/text.h"
#include "diagnosis/report/wording.h"

/* A line whose key is padded to `width`. */
void print_row(Text *out, Row row, int width, bool colour);

/* One entry for `count` findings with one cause, beginning "error: " or "warning: ". */
void print_cause(Text *out, Finding *const *findings, size_t count, bool colour);

/* The same without that first word or colour, for Bazel, which adds its own. */
void print_cause_without_level(Text *out, Finding *const *findings, size_t count);

/* The errors and warnings, grouped by cause, and any gaps. Nothing for a clean action. */
void print_diagnosis(Text *out, const Diagnosis *diagnosis, bool colour);

typedef struct {
    size_t rows;
    size_t columns; /* 0 where lines do not wrap */
    bool colour;
} Screen;

/*
 * What to fix first, and then the coverage, advice and the verdict. It fits the screen, unless a
 * single cause and the closing lines need more.
 */
void print_summary(Text *out, const Report *report, Screen screen);
