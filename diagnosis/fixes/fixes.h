/*
 * How to declare a file, in Bazel's terms. Diagnosis runs twice: without facts it raises the
 * questions (questions.h) that bazel/client/facts.h answers, and with them its fixes are exact.
 *
 *   wanted     what a failed command says it lacks      graph       the facts, indexed
 *   failure    the finding for that                     suspects    which rule is at fault
 *   modules    which targets answer to such a name      ranking     the ways to supply it
 *   symbols    which files define or use it             candidate   the edits of one way
 *   tool       whose runfiles lack a file               attribute   which one takes a file
 *   globs      the files of a listed folder             edits       buildozer's commands
 *   resources  which files a program names but lacks    order       which way is the best
 *   naming     which names belong together
 */
#pragma once

#include "diagnosis/builder.h"
#include "proto/policy.pb-c.h"

typedef struct FactIndex FactIndex;

/* Borrows the facts. Threads may share the index. */
const FactIndex *fixes_index(Arena *arena, const BazelFacts *facts);

/*
 * Locates each finding's target and, if the finding needs a file, sets its fix, edits and
 * candidates. For a failure that no error explains, it adds a finding if Bazel knows who provides
 * what the command wants. Without facts (NULL) a fix goes by the mnemonic and the nearest BUILD
 * file. `rules` may be NULL.
 */
void fixes_advise(DiagnosisBuilder *builder, const FactIndex *facts, const Rules *rules);
