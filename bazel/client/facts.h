/*
 * Asks Bazel, in one batch, what is needed to make the fixes of many findings exact: one `query`,
 * and only where the questions need them, one `aquery` and one `mod`.
 */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "base/table.h"
#include "bazel/client/command.h"
#include "proto/diagnosis.pb-c.h"

/* Sets of strings. A zeroed one is empty; diagnosis/fixes/questions.h fills it. */
typedef struct {
    Table targets; /* labels */
    Table sources; /* the labels of source files */
    /* Paths within a configuration, of files that a rule may generate. */
    Table generated;
    /* Executables, likewise, whose rules can be told by their names. */
    Table tools;

    /* Failed targets, and the last parts of the names of the modules that they want. */
    Table wanting;
    Table modules;
    /* Identifiers that they want, and globs for the names of the files that may define those. */
    Table symbols;
    Table source_globs;

    Table module_attributes; /* in which a module's name is also looked for */
    Table text_attributes;   /* whose values are kept although they are not labels */
} BazelQuestions;

/* Does not start Bazel if there is nothing to ask. NULL on failure, when fixes stay guesses. */
BazelFacts *bazel_facts_ask(Arena *arena, const BazelClient *client,
                            const BazelQuestions *questions, Error *error);
