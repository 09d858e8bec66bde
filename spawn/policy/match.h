/* What a policy's rules mean beyond their fields: which commands and which paths they match. */
#pragma once

#include "base/string_list.h"
#include "proto/policy.pb-c.h"

/* Whether the rule's first word names this program. A bare name matches it in any folder. */
bool prefix_rule_names(const PrefixRule *rule, const char *program);

/* Whether the command starts with the rule's pattern. */
bool prefix_rule_matches(const PrefixRule *rule, const Strings *command);

/* The pattern as it would be written in a policy file. */
const char *prefix_rule_pattern(Arena *arena, const PrefixRule *rule);

/* A string as it would be written in a policy file, with its quotes. It is safe to display. */
const char *rules_quote(Arena *arena, const char *string);

/* "The rule at FILE:LINE VERB: JUSTIFICATION", for a finding. It is the same on any machine. */
const char *rules_cite(Arena *arena, const char *file, uint32_t line, const char *verb,
                       const char *justification);

/*
 * Whether a glob of the rule covers some spelling of a path, and no exclusion covers any. "**"
 * stands for any number of folders, and the rest is as in the shell. A glob covers only paths of
 * its own sort: relative, under "~", or absolute.
 */
bool path_rule_covers(const PathRule *rule, const Strings *spellings);

/* Whether the rule is for this target and this kind of action. */
bool path_rule_concerns(Arena *arena, const PathRule *rule, const char *label,
                        const char *mnemonic);

/* Whether the rule is for this program's name, and for this finding rule ("" if there is none). */
bool path_rule_selects(const PathRule *rule, const char *program, const char *finding_rule);

/* The last rule that covers this target and this kind of action, or NULL. `rules` may be NULL. */
const UntracedRule *untraced_rule_find(Arena *arena, const Rules *rules, const char *label,
                                       const char *mnemonic);
