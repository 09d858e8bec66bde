/* What the search of the workspace's files says of symbols and headers. */
#pragma once

#include "diagnosis/fixes/graph.h"
#include "diagnosis/fixes/supply.h"

/*
 * The libraries and the unlisted sources that define a wanted symbol, and none that is another
 * program. `diagnosis` has all that the command wants, and `target` is the rule that failed.
 */
Supplies symbol_supplies(TargetGraph *graph, const BazelTarget *target, const Diagnosis *diagnosis,
                         const Wanted *wanted);

/* A source file that has a word, and the rule that builds it. */
typedef struct {
    const char *path;
    Lister lister;
} WordUser;

typedef LIST(WordUser) WordUsers;

/* `word` is as in SearchedFile.words. */
WordUsers word_users(const TargetGraph *graph, const char *word);

/* Of those in `from` and its dependencies, one on which the others depend. Zeroed if none. */
WordUser word_deepest_user(TargetGraph *graph, const BazelTarget *from, const char *word);
