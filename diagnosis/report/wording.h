/* Phrases that several formats share. They hold users' bytes as they are. */
#pragma once

#include "base/string_list.h"
#include "proto/report.pb-c.h"

/* "1 action", "2 actions". */
const char *counted(Arena *arena, size_t count, const char *noun);

/* At most `most` of the items, and a count of the rest: "a, b and 3 more". */
const char *first_few(Arena *arena, const char *const *items, size_t count, size_t most);

/* "9 of 12 actions traced, 1 cached, 2 run elsewhere". */
const char *coverage_in_words(Arena *arena, const Coverage *coverage);

/* "//java:lib Javac: run by worker"; "//app:main CppCompile: exit status 1". */
const char *uncovered_in_words(Arena *arena, const UncoveredAction *action);
const char *failure_in_words(Arena *arena, const FailedAction *action);

/* A line of a table, which each format lays out in its own way. */
typedef struct {
    const char *key;   /* "depends on" */
    const char *value; /* never empty */
} Row;

typedef LIST(Row) Rows;

/* Each appends a row, or one for each value. An empty value is left out. */
void rows_add(Arena *arena, Rows *rows, const char *key, const char *value);
void rows_add_each(Arena *arena, Rows *rows, const char *key, const char *const *values,
                   size_t count);

/* Appends all that stands between a finding's `why` and its `fix`. */
void rows_add_evidence(Arena *arena, Rows *rows, const Finding *finding);

/* Appends what was not seen although the evidence counts as complete, and what the reruns did. */
void rows_add_coverage_notes(Arena *arena, Rows *rows, const Coverage *coverage);

/* Appends that the user's own PATH is in the cache key, if it is, and the cure. */
void rows_add_user_path(Arena *arena, Rows *rows, const Coverage *coverage);
