/* Telling Python's imports from what a script does on purpose. */
#pragma once

#include "diagnosis/rules/evidence.h"

/* Python's finder takes a folder's mtime, lists it once, and keeps the listing. */
bool python_lists_like_finder(Evidence *evidence, const Observation *observation);

/* After listing a folder, an import goes on to the next folder or to the module's file. */
bool python_goes_on_importing(const Evidence *evidence, const Observation *observation);

/* Whether, up to access `before`, only the interpreter resolved a link, and not the script. */
bool python_resolved_by_itself(Evidence *evidence, const Observation *link, size_t before);

/* Whether an escape is an import from beside the script, whose `link` the interpreter resolved. */
bool python_escaped_by_itself(Evidence *evidence, const Observation *link,
                              const Observation *escape);
