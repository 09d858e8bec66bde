/* Tells whoever reads a test's test.xml that a finding failed it. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/*
 * Returns `report` with one more suite, whose only case has failed with `message`. The report's own
 * suites are kept. It may be empty, or no JUnit XML at all.
 */
Text test_xml_with_failure(Arena *arena, const char *report, const char *label,
                           const char *message);

/* The same for a file, which may be absent. */
int test_xml_add_failure(Arena *arena, const char *path, const char *label, const char *message,
                         Error *error);
