/*
 * The steps of bazel_facts_ask.
 *
 * Asking leaves no mark, whatever the .bazelrc says: nothing is fetched, no build event is sent,
 * and no file of events, profile or log is overwritten. An answer may be partial, since a package
 * that does not load is passed over. Labels in answers have canonical repository names.
 */
#pragma once

#include "bazel/client/facts.h"
#include "bazel/client/query.pb-c.h"

typedef struct {
    Arena *arena;
    const BazelClient *client;
    const BazelQuestions *questions;
    BazelFacts *facts;
    Table answer;     /* of the last query: from a normal label to its QueryTarget */
    Table generators; /* from the label of a declared output to that of its rule */
} Asking;

/* `set("a" "b")`, for a table whose keys are labels or patterns. */
const char *query_set(Arena *arena, const Table *patterns);

/* A regular expression that matches any of the table's keys, and perhaps a little more. */
const char *query_alternatives(Arena *arena, const Table *words);

/* Runs `bazel query`. NULL on failure. */
QueryResult *query_run(const Asking *asking, const char *expression, Error *error);

/*
 * Runs `bazel aquery` on `rules` to learn which of them make some files, or the folders that hold
 * them. `paths` has paths within a configuration as its keys. The result has each such output, with
 * its rule's label, and is empty if Bazel cannot say.
 */
Table query_generators(const Asking *asking, const Table *rules, const Table *paths);

/*
 * From the canonical name of each repository that the main one can use, to its name there. Empty if
 * `bazel mod` cannot say.
 */
Table query_apparent_names(const Asking *asking);

/*
 * Makes the result the `answer`, and borrows it. The facts' targets become its rules, and those of
 * its source files that the questions may be about.
 */
void query_take_targets(Asking *asking, const QueryResult *result);

/*
 * Searches the workspace's files for what no trace and no query can show: which source defines a
 * wanted symbol, which includes a wanted header, which names a resource, and what a folder holds.
 *
 * Fills BazelFacts.searched_files; the facts' targets must be there already. The packages that the
 * wanting targets depend on come first, and the search ends after 50,000 entries. What cannot be
 * read is passed over. Returns the labels of the files that may supply something and lie in other
 * packages, about which Bazel has yet to be asked.
 */
Strings query_search_files(const Asking *asking);

/*
 * Adds to those files each imported archive, such as a jar of a java_import, that holds a wanted
 * module, and each that cannot be read, as when it is generated or has not been fetched.
 */
void query_search_archives(const Asking *asking);
