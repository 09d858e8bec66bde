/* Bazel's facts as a graph of targets, and what rule_kind() says of each. Looks at no file. */
#pragma once

#include "base/path.h"
#include "bazel/names/label.h"
#include "diagnosis/fixes/fixes.h"
#include "diagnosis/knowledge/knowledge.h"

/*
 * A "short path" is that of a source file from the execroot, or that of a generated file within its
 * configuration. So it is also the label_path of the file's label.
 */
struct FactIndex {
    const BazelFacts *facts;
    Table targets;        /* by label */
    Table source_files;   /* by short path */
    Table generators;     /* from the short path of an output to its rule */
    Table listers;        /* from the short path of a file or a rule to its Listers */
    Table packages;       /* from "//a" to its BazelTargets */
    Table apparent_names; /* by canonical name */
    Table words;          /* from a SearchedFile's word to the SearchedFiles that have it */
    Table refused;        /* the set of BazelFacts.refused_candidates */
};

/* A rule, with the attribute in which it names something. */
typedef struct {
    const BazelTarget *rule;
    const char *attribute;
} Lister;

typedef LIST(Lister) Listers;
typedef LIST(const BazelTarget *) BazelTargets;
typedef LIST(const SearchedFile *) SearchedFiles;

/* One thread's view of the index, on behalf of one target. */
typedef struct {
    Arena *arena;
    const FactIndex *index;
    const BazelTarget *target; /* whose action is diagnosed; NULL if Bazel said nothing of it */
    Table needed;              /* the short paths of the files that this action is known to lack */
    RuleKinds kinds;
    Table closures; /* by label */
    Table tools;    /* from an executable's exec path to its rule */
} TargetGraph;

/* Of an exec path, which may be in a runfiles folder whose main repository is `main_name`. */
const char *short_path(Arena *arena, const char *exec_path, const char *main_name);

/* These give NULL, or an empty list, for what Bazel did not say. */
const BazelTarget *graph_target(const TargetGraph *graph, const char *label);
const BazelTarget *graph_generator(const TargetGraph *graph, const char *short_path);
Listers graph_listers(const TargetGraph *graph, const char *short_path);
SearchedFiles graph_files_with(const TargetGraph *graph, const char *word);

/* The rules that name a target in some attribute. */
Listers graph_users(const TargetGraph *graph, const BazelTarget *target);

/* The rules in the package of a label. */
BazelTargets graph_neighbours(const TargetGraph *graph, const char *label);
bool graph_are_neighbours(const TargetGraph *graph, const char *label, const char *other_label);

/* The rules that list a file: by its label, through its generator, or through a filegroup. */
Listers graph_all_listers(const TargetGraph *graph, const char *path);

/* Those of them that compile or process the file, and so not as a filegroup or as `data`. */
Listers graph_builders(const TargetGraph *graph, const char *path);

/* Whether no rule builds a file, and the target is in its package or depends on a rule that is. */
bool graph_is_unlisted_nearby(TargetGraph *graph, const char *label);

/* Whether a file of the target's package is built only by other tests and programs. */
bool graph_is_shareable(TargetGraph *graph, const char *label);

/* As the main repository spells it. NULL if that has no name for the label's repository. */
const char *graph_apparent_label(const TargetGraph *graph, const char *label);

/* The rule whose executable is at an exec path, or NULL. */
const BazelTarget *graph_rule_of_tool(TargetGraph *graph, const char *exec_path);

/* Whether `to` is `from`, or among its dependencies however indirectly. */
bool graph_reaches(TargetGraph *graph, const BazelTarget *from, const BazelTarget *to);
bool graph_reaches_any(TargetGraph *graph, const BazelTarget *from, Listers listers);

/* What is known of a rule's class. Never NULL. */
const RuleKind *graph_kind(const TargetGraph *graph, const BazelTarget *rule);

/* The language of its RuleKind, or else the start of its class: "scala" for "scala_library". */
const char *graph_language(const TargetGraph *graph, const BazelTarget *rule);

/* Whether other rules of its language are meant to have it among their libraries. */
bool graph_is_library(const TargetGraph *graph, const BazelTarget *rule);

/* Whether it is a library, and of the same language as `user`. */
bool graph_is_library_for(const TargetGraph *graph, const BazelTarget *rule,
                          const BazelTarget *user);

/* Whether the lister is a library that gives what it lists to its dependents. */
bool graph_is_exported(const TargetGraph *graph, const Lister *lister);

/* Whether the lister is of a known language, and has what it lists in its runfiles. */
bool graph_is_run_data(const TargetGraph *graph, const Lister *lister);

bool target_has_attribute(const BazelTarget *rule, const char *attribute);
Strings target_values(const BazelTarget *rule, const char *attribute);
Strings target_all_values(Arena *arena, const BazelTarget *rule, Strings attributes);

/* The values of the attributes in one list of its RuleKind: `RULE_VALUES(graph, rule, sources)`. */
#define RULE_VALUES(graph, rule, list)                                                             \
    target_all_values((graph)->arena, rule, STRINGS_OF(graph_kind(graph, rule), list))

/* Whether it is one of Bazel's own rules that only pass on the files of their `srcs`. */
bool target_is_filegroup(const BazelTarget *rule);

bool target_is_test(const BazelTarget *rule);
bool target_is_program(const BazelTarget *rule);

/* The label of a file that the rule generates, from its short path. */
const char *target_output_label(Arena *arena, const BazelTarget *rule, const char *path);

/* naming.c: what the names of rules and files suggest about which belong together. */

/* The rule "buffer" is the namesake of "buffer.h". One that has "buffer.c" is named like it. */
bool target_is_namesake(const BazelTarget *rule, const char *file);
bool target_is_named_like(const BazelTarget *rule, const char *file);

/* Whether the rule's name has each word of a file's stem: "dll_cpp_test" has "dll_test.c". */
bool target_name_covers(Arena *arena, const BazelTarget *rule, const char *file);

/*
 * Of two builds of one library, such as "sync" and "sync_cpp", `user` is meant to have the second
 * if its own name has "cpp", and otherwise the first. Returns whether it should have `rival`.
 */
bool target_prefers_variant(Arena *arena, const BazelTarget *user, const BazelTarget *rival,
                            const BazelTarget *library);

/* attribute.c: which attribute of a rule takes a file. */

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
