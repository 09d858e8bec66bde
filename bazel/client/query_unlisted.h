/*
 * Finds source files that no rule lists, and that a failed command may want: the file that has a
 * wanted module's name, or whose text has a wanted symbol. A linker or a compiler never looks for a
 * source that was left out of `srcs`, so no trace can show it.
 */
#pragma once

#include "bazel/client/facts.h"

/*
 * Searches the folders of the workspace's packages that the wanting targets depend on, and adds to
 * the facts, whose targets must be there already. What cannot be read is passed over.
 */
void query_unlisted_find(Arena *arena, const char *workspace, const BazelQuestions *questions,
                         BazelFacts *facts);
