/* Telling Python's imports from what a script does on purpose. */
#pragma once

#include "diagnosis/rules/evidence.h"

/* Whether an access was made by an interpreter, whatever name it was started under. */
bool python_is_process(Evidence *evidence, const Access *access);

/* Python's finder takes a folder's mtime, lists it once, and keeps the listing. */
bool python_lists_like_finder(Evidence *evidence, const Observation *observation);

/* After listing a folder, an import goes on to the next folder or to the module's file. */
bool python_goes_on_importing(const Evidence *evidence, const Observation *observation);
