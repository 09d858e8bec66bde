/* Phrases that several formats share. They hold users' bytes as they are. */
#pragma once

#include "base/string_list.h"
#include "base/text.h"
#include "proto/report.pb-c.h"

/* "1 action", "2 actions". */
const char *counted(Arena *arena, size_t count, const char *noun);

/* At most `most` of the items, and a count of the rest: "a, b and 3 more". */
const char *first_few(Arena *arena, Strings items, size_t most);

/* Appends ", 3 cached", unless the count is 0. */
void add_count(Text *text, size_t count, const char *words);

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

typedef struct {
    Arena *arena;
    Row *items;
    size_t count;
} Rows;

/* Each appends a row, or one for each value. An empty value is left out. */
void rows_add(Rows *rows, const char *key, const char *value);
void rows_addf(Rows *rows, const char *key, const char *format, ...) PRINTF_LIKE(3);
void rows_add_each(Rows *rows, const char *key, Strings values);

/* Appends all that stands between a finding's `why` and its `fix`. */
void rows_add_evidence(Rows *rows, const Finding *finding);

/* Appends what was not seen although the evidence counts as complete, and what the reruns did. */
void rows_add_coverage_notes(Rows *rows, const Coverage *coverage);

/* Appends that the user's own PATH is in the cache key, if it is, and the cure. */
void rows_add_user_path(Rows *rows, const Coverage *coverage);

/* Those two, as sentences: "KEY: VALUE". */
Strings coverage_notes(Arena *arena, const Coverage *coverage);
