/*
 * Runs `bazel query`, `aquery` and `mod` on a build's server.
 *
 * Asking leaves no mark, whatever the .bazelrc says: nothing is fetched, no build event is sent,
 * and no file of events, profile or log is overwritten. An answer may be partial, since a package
 * that does not load is passed over. Labels in answers have canonical repository names.
 */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "base/text.h"
#include "bazel/client/command.h"
#include "bazel/client/query.pb-c.h"

/* Appends `set("a" "b")` to an expression, for a table whose keys are labels or patterns. */
void bazel_query_add_set(Text *expression, const Table *patterns);

/* Appends a regular expression that matches any of the table's keys, and perhaps a little more. */
void bazel_query_add_alternatives(Text *expression, const Table *words);

/* NULL on failure. */
QueryResult *bazel_query(Arena *arena, const BazelClient *client, const Text *expression,
                         Error *error);

/*
 * Analyses `rules` to learn which of them make some files, or the folders that hold them. `paths`
 * has paths within a configuration as its keys. `out` gets each such output, with its rule's label.
 */
int bazel_query_generators(Arena *arena, const BazelClient *client, const Table *rules,
                           const Table *paths, Table *out, Error *error);

/* From the canonical name of each repository that the main one can use, to its name there. */
int bazel_query_apparent_names(Arena *arena, const BazelClient *client, Table *out, Error *error);
