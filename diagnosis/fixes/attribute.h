/* Which attribute of a rule takes a file, as its rule_kind() says. */
#pragma once

#include "diagnosis/fixes/graph.h"

/* Adds to `list` those of the attributes that the rule has, each once. */
void attributes_add_present(Arena *arena, Strings *list, const BazelTarget *rule,
                            const char *const *attributes, size_t count);

/* The first of the attributes that the rule has, or NULL. */
const char *attribute_first_present(const BazelTarget *rule, const char *const *attributes,
                                    size_t count);

/* A compiled rule's sources and libraries are not there when it runs, unlike a script's. */
bool attribute_can_serve(const RuleKind *kind, const char *attribute, Finding__Need need);

/* The attribute that takes the file as code of the rule's own language, or NULL. */
const char *attribute_for_code(const TargetGraph *graph, const BazelTarget *rule, const char *path,
                               Finding__Need need);

/* That, or else the attribute for the need, or else one that lists such files already. Or NULL. */
const char *attribute_for_file(const TargetGraph *graph, const BazelTarget *rule, const char *path,
                               Finding__Need need);
