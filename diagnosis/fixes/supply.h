/* What a failed command says it lacks, and what could give it that. */
#pragma once

#include "diagnosis/fixes/graph.h"

typedef enum {
    SUPPLY_FILE,     /* the command opens it by its path */
    SUPPLY_CODE,     /* it has to be compiled, linked or imported */
    SUPPLY_RESOURCE, /* it has to be packed with the code */
} SupplyUse;

/* A file, or a target that is wanted as a whole. */
typedef struct {
    const char *path;           /* a short path */
    const char *label;          /* of a source file, or "" */
    const BazelTarget *library; /* or NULL */
    SupplyUse use;
    const char *referrer; /* the short path of the source that wants it, or NULL if unknown */
} Supply;

typedef struct {
    Supply *items; /* the likeliest first */
    size_t count;
    bool is_ambiguous; /* each would do, and a build could not tell which is meant */
} Supplies;

static inline Supply supply_by_library(const char *path, const BazelTarget *library)
{
    return (Supply){path, "", library, SUPPLY_CODE, NULL};
}

/* wanted.c: the modules, symbols and files that a command's output names. */

/* Fills the diagnosis's `wanted`, the likeliest cause of the failure first. */
void wanted_gather(DiagnosisBuilder *builder, const RuleKinds *kinds);

/* Whether a finding is about a file of the host that a library might have provided. */
bool wanted_may_be_from_host(const Finding *finding);

/* Whether that file is part of an installed module, as in "site-packages/yaml/error.py". */
bool wanted_from_host(Arena *arena, const RuleKinds *kinds, const Finding *finding, Wanted *out);

/* Sets the `tool` of those findings: the one that imported the module. */
void wanted_note_host_users(DiagnosisBuilder *builder, const RuleKinds *kinds);

/* modules.c and archives.c: which files and targets answer to such a name. */

/* The rule_kind that says how a language names its modules. Never NULL. */
const RuleKind *module_naming(const RuleKinds *kinds, const char *language);

/* "shop.price" gives "shop/price", and "./a/../b" gives "b". */
const char *module_path(Arena *arena, const RuleKind *naming, const char *name);

/* Whether a file could be the wanted module or a part of it, under some import root. */
bool module_may_be(Arena *arena, const RuleKinds *kinds, const Wanted *wanted, const char *path);

/* Whether a file of the workspace lies in a folder that the library puts on the search path. */
bool module_is_under_root(const TargetGraph *graph, const BazelTarget *library, const char *path);

/* All that would supply a module or a file. */
Supplies module_supplies(TargetGraph *graph, const Wanted *wanted);

/* A file by its short path, with its label if it is a source, and any target that installs it. */
Supply module_file_supply(TargetGraph *graph, const char *path);

/* Imported archives, such as jars. One that is not at hand is known only by its rule's name. */
Supplies archive_supplies(TargetGraph *graph, const Wanted *wanted);

/* The workspace's own rules that only export a library of another repository. */
BazelTargets archive_wrappers(const TargetGraph *graph, const BazelTarget *library);

/* symbols.c: what the search of the workspace's files says of symbols and headers. */

/*
 * The libraries and the unlisted sources that define a wanted symbol, and none that is another
 * program. `diagnosis` has all that the command wants.
 */
Supplies symbol_supplies(TargetGraph *graph, const Diagnosis *diagnosis, const Wanted *wanted);

/* A source file that has a word, and the rule that builds it. */
typedef struct {
    const char *path;
    Lister lister;
} WordUser;

typedef LIST(WordUser) WordUsers;

/* `word` is as in SearchedFile.words. */
WordUsers word_users(const TargetGraph *graph, const char *word);

/* Of those in `from` and its dependencies, one on which the others depend. Zeroed if none. */
WordUser word_deepest_user(TargetGraph *graph, const BazelTarget *from, const char *word);

/* tool.c: the tools with runfiles that an action ran. */

/* The exec path of the innermost tool with runfiles among a process and its ancestors, or "". */
const char *fixes_tool_running(DiagnosisBuilder *builder, int64_t index);

/* The exec paths of all tools with runfiles that the action ran, in order. */
Strings fixes_tools_run(DiagnosisBuilder *builder);
