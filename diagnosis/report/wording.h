/* Phrases that several formats share. They hold users' bytes as they are. */
#pragma once

#include "base/arena.h"
#include "proto/report.pb-c.h"

/* "1 action", "2 actions". */
const char *counted(Arena *arena, size_t count, const char *noun);

/* "9 of 12 actions traced, 1 cached, 2 run elsewhere". */
const char *coverage_in_words(Arena *arena, const Coverage *coverage);

/* "//java:lib Javac: run by worker". */
const char *uncovered_in_words(Arena *arena, const UncoveredAction *action);
