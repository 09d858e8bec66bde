/* A Report for a terminal: what to fix first, then the coverage, what to do next, and the verdict.
 */
#pragma once

#include <stdbool.h>

#include "base/text.h"
#include "proto/report.pb-c.h"

/* It takes no more than `rows` lines, unless a single cause and the closing lines need more. */
void summary_write(const Report *report, size_t rows, bool colour, Text *out);
