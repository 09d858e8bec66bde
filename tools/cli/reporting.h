/* What `audit` and `report` share: their flags, and showing a Report. */
#pragma once

#include "audit/build/reporting.h"
#include "tools/cli/command.h"

typedef struct {
    ReportOptions options;
    const char *json, *sarif, *junit, *html, *fixes, *hermetic_profile;
} ReportFlags;

/* Offsets are within a ReportFlags. */
extern const Flag report_flags[];

/* Whether one of the files is "-". */
bool report_flags_use_stdout(const ReportFlags *flags);

/* Prints the summary and writes the files that were asked for. Returns the exit status, or -1. */
int report_present(Arena *arena, const ReportFlags *flags, const Report *report, Error *error);
