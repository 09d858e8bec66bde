/* What `audit` and `report` share: their flags, and showing a Report. */
#pragma once

#include "audit/build/reporting.h"
#include "tools/cli/command.h"

extern ReportOptions report_options;
extern const Flag report_flags[];

/* Whether one of the files is "-". */
bool report_flags_use_stdout(void);

/* Prints the summary and writes the files that were asked for. Returns the exit status, or -1. */
int report_present(Arena *arena, const Report *report, Error *error);
