/* Which files and targets of Bazel's graph answer to the name that a failed command wants. */
#pragma once

#include "diagnosis/fixes/graph.h"
#include "diagnosis/fixes/supply.h"

/* The rule_kind that says how a language names its modules. Never NULL. */
const RuleKind *module_naming(const RuleKinds *kinds, const char *language);

/* "shop.price" gives "shop/price", and "./a/../b" gives "b". */
const char *module_path(Arena *arena, const RuleKind *naming, const char *name);

/* Whether a file could be the wanted module or a part of it, under some import root. */
bool module_may_be(Arena *arena, const RuleKinds *kinds, const Wanted *wanted, const char *path);

/* Whether a file of the workspace lies in a folder that the library puts on the search path. */
bool module_is_under_root(const TargetGraph *graph, const BazelTarget *library, const char *path);

/* All that would supply a module or a file. `target` is the rule whose action failed. */
Supplies module_supplies(TargetGraph *graph, const BazelTarget *target, const Wanted *wanted);

/* For a file of an installed package: the target that installs it for `target`. Or NULL. */
const BazelTarget *module_target_of(TargetGraph *graph, const BazelTarget *target,
                                    const char *path);
