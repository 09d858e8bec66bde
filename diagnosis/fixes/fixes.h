/* How to declare a file, in Bazel's terms. bazel/client/facts.h gets the facts. */
#pragma once

#include "base/arena.h"
#include "proto/diagnosis.pb-c.h"

typedef struct FactIndex FactIndex;

/* Borrows the facts. */
const FactIndex *fixes_index(Arena *arena, const BazelFacts *facts);

/*
 * Sets where the finding's target is defined and, if it needs a file, its fix and edits. Without
 * facts (NULL) the fix goes by the mnemonic and the nearest BUILD file. `diagnose` calls this; call
 * it again on a finding that was kept, once there are facts.
 */
void fixes_apply(Arena *arena, const FactIndex *facts, Finding *finding);
