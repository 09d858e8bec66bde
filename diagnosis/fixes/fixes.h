/*
 * How to declare a file, in Bazel's terms. Diagnosis runs twice: without facts it raises the
 * questions that bazel/client/facts.h answers, and with them its fixes are exact.
 *
 * Three headers build on each other. graph.h has what is known of the targets, supply.h what could
 * give a command the thing that it lacks, and candidate.h the edits that would bring that.
 */
#pragma once

#include "bazel/client/facts.h"
#include "diagnosis/builder.h"
#include "proto/policy.pb-c.h"
#include "proto/report.pb-c.h"

/* Notes what Bazel has to be asked, and borrows nothing from the diagnosis. `rules` may be NULL. */
void questions_note(Arena *arena, BazelQuestions *questions, const Rules *rules,
                    const Diagnosis *diagnosis);

/* For a target that has no finding, and whose attributes are wanted all the same. */
void questions_note_target(Arena *arena, BazelQuestions *questions, const char *label);

typedef struct FactIndex FactIndex;
typedef LIST(const FactIndex *) FactIndexes;

/* Borrows the facts. Threads may share the index. */
const FactIndex *fixes_index(Arena *arena, const BazelFacts *facts);

/*
 * Locates each finding's target and, if the finding needs a file, sets its fix, edits and
 * candidates. For a failure that no error explains, it adds a finding if Bazel knows who provides
 * what the command wants. Without facts (NULL) a fix goes by the mnemonic and the nearest BUILD
 * file. `rules` may be NULL.
 */
void fixes_advise(DiagnosisBuilder *builder, const FactIndex *facts, const Rules *rules);

/*
 * Goes through the findings in order, and takes the edits from each that would close a cycle with
 * the dependencies that Bazel reported and those that earlier findings add. Its fix then says so.
 */
void fixes_withdraw_cycles(Arena *arena, Report *report, const FactIndexes *facts);

/*
 * For Finding.tool: the exec path of the tool in whose runfiles the accessed file belongs, or "" if
 * it is for the action's own target to declare.
 */
const char *fixes_tool_behind(DiagnosisBuilder *builder, const Access *access);

/* The exec paths of the inputs of all of a target's actions. */
typedef struct {
    const char *label;
    Strings used;
    Strings unused;
} InputUsage;

/*
 * Each entry, as "deps //a:b" or "data x.txt", that supplies some inputs, none of which was used.
 * A library has none, since what it lists may be meant for its dependents. `rules` may be NULL.
 */
Strings fixes_unused_entries(Arena *arena, const FactIndex *facts, const Rules *rules,
                             const InputUsage *usage);
