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

/* "//java:lib Javac". */
const char *action_in_words(Arena *arena, const char *label, const char *mnemonic);

/* "//java:lib Javac: run by worker". */
const char *uncovered_in_words(Arena *arena, const UncoveredAction *action);

/* "10 actions run again, 2 skipped". Empty unless --verify was asked for. */
const char *verified_in_words(Arena *arena, const Coverage *coverage);

/* "//web:fetch Genrule: it uses the network". */
const char *unverified_in_words(Arena *arena, const UnverifiedAction *action);

/* "5, of 2 actions, each cut off from ...". Empty if there were none. */
const char *reruns_in_words(Arena *arena, const Coverage *coverage);

/* Sentences on what was not seen although the evidence counts as complete. */
Strings blind_spots_in_words(Arena *arena, const Coverage *coverage);

/* That the user's own PATH is in the cache key, and the cure. Empty if it is not. */
const char *user_path_in_words(Arena *arena, const Coverage *coverage);

/* All of the last five, a line each, for the formats that have room. */
Strings coverage_notes_in_words(Arena *arena, const Coverage *coverage);
