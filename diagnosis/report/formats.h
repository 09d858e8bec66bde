/*
 * The forms that a Report takes. Each is a FileWriter whose context is the Report, as json_write
 * is. Whatever bytes the paths and labels hold, they stay text.
 */
#pragma once

#include "base/file.h"
#include "proto/report.pb-c.h"

FileWriter format_sarif;     /* 2.1.0: the new errors and warnings, each at its target */
FileWriter format_junit;     /* a test case for each cause, and one for coverage */
FileWriter format_html;      /* one page that needs no network */
FileWriter format_buildozer; /* a file for `buildozer -f` */
FileWriter format_profile;   /* the host roots, as a policy file */

/* For the above: writes the text out and empties it, if there is much of it. Fails with errno. */
int format_drain(Text *text, int fd);
