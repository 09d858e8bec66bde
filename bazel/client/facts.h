/*
 * Asks Bazel, in one batch, what is needed to make the fixes of many findings exact: one `query`,
 * and only where the questions need them, a second one, one `aquery` and one `mod`.
 */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "bazel/client/command.h"
#include "proto/diagnosis.pb-c.h"

/* The symbol at which a program starts. */
#define PROGRAM_ENTRY "main"

/* Sets of strings. A zeroed one is empty; diagnosis/fixes/fixes.h fills it. */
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
    /* The whole names of those modules, as paths, and the attributes that list archives of such. */
    Table members;
    Table archive_attributes;

    /* Globs for the names of the sources whose text is searched for what follows. */
    Table source_globs;
    Table symbols;        /* to be defined: "helper", "Buffer::size" */
    Table mentions;       /* the names of headers and modules, to learn who uses them */
    Table resource_calls; /* identifiers that show that a source loads resources */

    Table folders; /* as Finding.listed_folder */

    Table module_attributes; /* in which a module's name is also looked for */
    Table text_attributes;   /* whose values are kept although they are not labels */
} BazelQuestions;

/* Does not start Bazel if there is nothing to ask. NULL on failure, when fixes stay guesses. */
BazelFacts *bazel_facts_ask(Arena *arena, const BazelClient *client,
                            const BazelQuestions *questions, Error *error);
