/* The actions that failed, each with the cause that its findings give, if they give one. */
#pragma once

#include "base/arena.h"
#include "proto/record.pb-c.h"
#include "proto/report.pb-c.h"

/* For a Record of a failed run. Nothing is borrowed from it. */
FailedAction *failure_describe(Arena *arena, const Record *record, const Diagnosis *diagnosis);

/* For qsort: those without a known cause come first, since nothing else in a report names them. */
int failures_compare(const void *left, const void *right);

/* "//app:main CppCompile: exit status 1". */
const char *failure_in_words(Arena *arena, const FailedAction *action);
