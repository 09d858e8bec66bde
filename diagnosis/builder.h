/* A diagnosis in the making, and how a rule adds a finding to it. */
#pragma once

#include "diagnosis/layout.h"
#include "diagnosis/programs.h"
#include "proto/diagnosis.pb-c.h"
#include "spawn/policy/finding_rules.h"

/* A finding that is part of the same mistake as a graver one. */
typedef struct {
    Finding *finding;
    const Finding *leader;
} Follower;

typedef struct {
    Arena *arena;
    const Record *record;
    Layout layout; /* layout_display gives a path as findings show it */
    Programs *programs;
    Diagnosis *diagnosis;
    const char *subject; /* how messages begin: the label, or "the command" */
    Table reported;      /* from a rule and a path to the Finding */
    Arena *scratch;      /* holds that table; `arena`, unless the caller has one that ends sooner */
    Strings *chains;     /* by process, each made when it is first needed */
    LIST(Follower) followers;
    Table input_places; /* for fixes/tool.c, as is the next */
    Table arguments;
} DiagnosisBuilder;

DiagnosisBuilder diagnosis_begin(Arena *arena, const Record *record);

/* Adds what a policy knows of tools and toolchain roots. `rules` may be NULL. */
void diagnosis_use_rules(DiagnosisBuilder *builder, const Rules *rules);

/*
 * Adds a finding about `path`, as it is displayed, with the label, the mnemonic and, unless
 * `access` is NULL, the program and its process chain. The caller words it.
 * Returns NULL if the rule has already reported that path.
 */
Finding *diagnosis_add(DiagnosisBuilder *builder, const char *rule, Finding__Level level,
                       const char *path, const Access *access);

/* What a rule has reported about a path, or NULL. */
Finding *diagnosis_find(const DiagnosisBuilder *builder, RuleId rule, const char *path);

/* The name of the program that made an access: "python3". */
const char *diagnosis_program(const DiagnosisBuilder *builder, const Access *access);

/*
 * The programs that led to it, outermost first, without mere wrappers and short enough for a line:
 * "bash", "python3 py/gen.py". The only arguments in it are files' names and subcommands.
 */
Strings diagnosis_chain(const DiagnosisBuilder *builder, const Access *access);

/* The cause that a finding has or, if it shares none with others, that it will be given. */
const char *diagnosis_cause(Arena *arena, const Finding *finding);

/* The action's one guess, or NULL. */
Finding *diagnosis_guess(const Diagnosis *diagnosis);

/* For when something better is known. */
void diagnosis_drop_guesses(Diagnosis *diagnosis);
