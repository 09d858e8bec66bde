/*
 * Searches the workspace's files for what no trace and no query can show: which source defines a
 * wanted symbol, which includes a wanted header, which names a resource, and what a folder holds.
 */
#pragma once

#include "bazel/client/facts.h"

/*
 * Fills BazelFacts.searched_files; the facts' targets must be there already. The packages that the
 * wanting targets depend on come first, and the search ends after 50,000 entries. What cannot be
 * read is passed over. Returns the labels of the files that may supply something and lie in other
 * packages, about which Bazel has yet to be asked.
 */
Strings query_search(Arena *arena, const char *workspace, const BazelQuestions *questions,
                     BazelFacts *facts);
