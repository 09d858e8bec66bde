/* A Report for a terminal: what to fix first, then the coverage, advice and the verdict. */
#pragma once

#include <stdbool.h>

#include "base/text.h"
#include "proto/report.pb-c.h"

typedef struct {
    size_t rows;
    size_t columns; /* 0 where lines do not wrap */
    bool colour;
} Screen;

/* It fits the screen, unless a single cause and the closing lines need more. */
void summary_write(const Report *report, Screen screen, Text *out);
