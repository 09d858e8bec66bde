/* Which of a command's targets Bazel could load and analyse, from the command's build events. */
#pragma once

#include "base/error.h"
#include "base/table.h"

/* Both tables are sets of the events' ids. */
typedef struct {
    bool complete; /* the last event is there */
    Table targets;
    Table failures;
} BazelAnalysis;

/* The options with which `build` or `test` only analyses, and writes its events to a file. */
Strings bazel_analysis_options(Arena *arena, const char *events_path);

int bazel_analysis_read(Arena *arena, const char *events_path, BazelAnalysis *out, Error *error);

/* Whether every target is still there, and nothing fails that did not fail before. */
bool bazel_analysis_is_as_good(const BazelAnalysis *now, const BazelAnalysis *before);
