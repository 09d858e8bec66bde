/* The forms that a Report takes. Whatever bytes its paths and labels hold, they stay text. */
#pragma once

#include "base/text.h"
#include "proto/report.pb-c.h"

typedef void ReportWriter(const Report *report, Text *out);

ReportWriter format_json;
ReportWriter format_sarif;     /* 2.1.0: the new errors and warnings, each at its target */
ReportWriter format_junit;     /* a test case for each cause, and one for coverage */
ReportWriter format_html;      /* one page that needs no network */
ReportWriter format_buildozer; /* a file for `buildozer -f` */
ReportWriter format_profile;   /* the host roots, as a policy file */
