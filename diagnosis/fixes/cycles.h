/*
 * No single fix makes a cycle of dependencies, but several together can: two libraries that include
 * each other have two fixes, of which only one can be made.
 */
#pragma once

#include "diagnosis/fixes/fixes.h"
#include "proto/report.pb-c.h"

typedef LIST(const FactIndex *) FactIndexes;

/*
 * Goes through the findings in order, and takes the edits from each that would close a cycle with
 * the dependencies that Bazel reported and those that earlier findings add. Its fix then says so.
 */
void fixes_withdraw_cycles(Arena *arena, Report *report, const FactIndexes *facts);
