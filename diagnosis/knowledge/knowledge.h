/*
 * What is known of programs and of Bazel's rules: the built-in files, and the tool() and
 * rule_kind() calls of a policy. Wherever `rules` is taken, it may be NULL.
 *
 * All tool() calls that fit are merged into one Tool. Lists are joined, a switch is on if any call
 * has it on, and of several strings the last wins: a policy's over the built-in ones.
 */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "proto/policy.pb-c.h"
#include "spawn/policy/glob.h"

/* Whether one of a message's lists of globs matches: `KNOWN_PATH(tool, by_products, path)`. */
#define KNOWN_PATH(message, list, path) globs_match(STRINGS_OF(message, list), path)
#define KNOWN_NAME(message, list, name) globs_match_name(STRINGS_OF(message, list), name)
#define KNOWN_ADVICE(tool, list, path) knowledge_advice((tool)->list, (tool)->n_##list, path)

typedef LIST(Tool *) ToolCalls;

/* It loads nothing until it is asked. It remembers its answers, so it is for one thread. */
typedef struct {
    Arena *arena;
    const Rules *rules;
    ToolCalls calls; /* built in, and then the policy's; empty until they are needed */
    const Tool *all;
    Table programs; /* from a name to its Tool */
} Knowledge;

static inline Knowledge knowledge_new(Arena *arena, const Rules *rules)
{
    return (Knowledge){.arena = arena, .rules = rules};
}

/* All that is known of a program, by its file's name. For an unknown one, the Tool is empty. */
const Tool *knowledge_of_program(Knowledge *knowledge, const char *name);

/* The same, for a process that goes by several names: a script's and its interpreter's. */
const Tool *knowledge_of_programs(Knowledge *knowledge, const Strings *programs);

/* The name of the tool that gives itself away by reading this file, or NULL. */
const char *knowledge_recognise(Knowledge *knowledge, const char *path);

/* All tools in one, for what holds whichever program is at work. */
const Tool *knowledge_of_all(Knowledge *knowledge);

/* The text of the last pair whose glob matches the path, or NULL. */
const char *knowledge_advice(Advice *const *pairs, size_t count, const char *path);

/* The fix for an output of this program that varies with `cause`, such as "clock"; or NULL. */
const char *knowledge_varying_fix(Arena *arena, const Rules *rules, const char *program,
                                  const char *cause);

typedef LIST(RuleKind *) RuleKinds;

/* Every rule_kind() call: the built-in ones, and then the policy's. */
RuleKinds knowledge_rule_kinds(Arena *arena, const Rules *rules);

/* The folders beside this header, whose files are compiled into Spinney. */
typedef enum {
    BUILT_IN_TOOLS,      /* what the rules need to know of programs */
    BUILT_IN_RULE_KINDS, /* what fixes need to know of Bazel's rules */
    BUILT_IN_VARYING,    /* the fixes for varying outputs */
    BUILT_IN_FOLDERS,
} BuiltInFolder;

/* A mistake in a built-in file aborts Spinney. This returns NULL and says what it is. */
const Rules *built_in_parse(Arena *arena, BuiltInFolder folder, Error *error);
