/* Asks Bazel, in one batch, what is needed to make the fixes of many findings exact. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "base/table.h"
#include "bazel/client/command.h"
#include "proto/diagnosis.pb-c.h"

/* A zeroed one is empty. */
typedef struct {
    Table targets; /* labels */
    Table files;   /* from a path to the file's label, which may be empty */
} BazelQuestions;

/* Notes what an error or a warning raises. Nothing is borrowed from the finding. */
void bazel_facts_note(Arena *arena, BazelQuestions *questions, const Finding *finding);

/* Does not start Bazel if there is nothing to ask. NULL on failure, when fixes stay guesses. */
BazelFacts *bazel_facts_ask(Arena *arena, const BazelClient *client,
                            const BazelQuestions *questions, Error *error);
