/* Telling Python's imports from what a script does on purpose. */
#pragma once

#include "diagnosis/rules/evidence.h"

/* Python's finder takes a folder's mtime, lists it once, and keeps the listing. */
bool python_lists_like_finder(const Evidence *evidence, const Observation *observation);

/*
 * Whether a listing was the finder's. pathlib's glob makes the same two calls, so the trace must
 * also show that the folder is on the import path.
 */
bool python_lists_for_import(const Evidence *evidence, const Observation *observation);

/* After missing a folder, an import goes on to the next folder or to the module's file. */
bool python_goes_on_importing(const Evidence *evidence, const Observation *observation);

/* Whether an escape is an import from beside the script, whose `link` the interpreter resolved. */
bool python_escaped_by_itself(const Evidence *evidence, const Observation *link,
                              const Observation *escape);
