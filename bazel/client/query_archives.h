/* Finds wanted modules in the archives that rules import, such as the jars of a java_import. */
#pragma once

#include "bazel/client/query_targets.h"

/*
 * Adds to BazelFacts.searched_files each archive that holds a wanted module, and each that cannot
 * be read, as when it is generated or has not been fetched.
 */
void query_archives_search(const QueryTargets *targets, const BazelQuestions *questions,
                           BazelFacts *facts);
