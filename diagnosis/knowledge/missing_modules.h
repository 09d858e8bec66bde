/*
 * Which modules a failed command says are missing.
 *
 * A rule_kind() says how a language words that, as regular expressions. A tool() takes those of its
 * `language`, and may add wordings of its own.
 */
#pragma once

#include "diagnosis/knowledge/knowledge.h"
#include "diagnosis/knowledge/mentions.h"

/* A line of the output that says that something is missing. */
typedef struct {
    const char *name; /* as the language spells it: "shop.price" */
    size_t line;      /* an index into Mentions.lines */
    bool is_member;   /* the line names it as a member of a module, which `name` starts with */
} Complaint;

typedef LIST(Complaint) Complaints;

/* The lines that match one of a rule_kind's `missing_modules` or `missing_symbols`. */
Complaints complaints_matching(const Mentions *mentions, const RuleKind *kind,
                               const char *expression);

typedef struct {
    Strings names; /* each spelt as a path: "shop/price" */
    Strings files; /* that those may be, the likeliest first: "util.py", "util/__init__.py" */
} MissingModules;

/* In the words of one tool. `mentions` remembers the answer. */
const MissingModules *missing_modules_of(Mentions *mentions, const Knowledge *knowledge,
                                         const Tool *tool);

/* A pattern with a name in the place of its "{}". */
const char *module_pattern_fill(Arena *arena, const char *pattern, const char *name);
