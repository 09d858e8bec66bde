/*
 * Which attribute of a rule takes a file, as its rule_kind() says. A header goes to `srcs` if the
 * library keeps private headers there and only its own sources include this one.
 */
#pragma once

#include "diagnosis/fixes/graph.h"

/* Adds to `list` those of the attributes that the rule has, each once. */
void attributes_add_present(Arena *arena, Strings *list, const BazelTarget *rule,
                            Strings attributes);

/* The first of the attributes that the rule has, or NULL. */
const char *attribute_first_present(const BazelTarget *rule, Strings attributes);

/* A compiled rule's sources and libraries are not there when it runs, unlike a script's. */
bool attribute_can_serve(const RuleKind *kind, const char *attribute, Finding__Need need);

/* The attribute that takes the file as code of the rule's own language, or NULL. */
const char *attribute_for_code(const TargetGraph *graph, const BazelTarget *rule, const char *path,
                               Finding__Need need);

/* As above; failing that, the attribute for the need, or one that has such files. Or NULL. */
const char *attribute_for_file(const TargetGraph *graph, const BazelTarget *rule, const char *path,
                               Finding__Need need);

/* Whether an entry should name the one output that is needed, in place of its generator. */
bool attribute_names_output(const TargetGraph *graph, const BazelTarget *generator);
