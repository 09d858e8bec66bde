/* Which imported archives, such as jars, hold a module that a command wants. */
#pragma once

#include "diagnosis/fixes/graph.h"
#include "diagnosis/fixes/supply.h"

/* An archive that is not fetched or built yet is known only by the name of its rule. */
void archives_add_supplies(TargetGraph *graph, const Wanted *wanted, Supplies *supplies);

/* The workspace's own rules that only export a library of another repository. */
BazelTargets archive_wrappers(const TargetGraph *graph, const BazelTarget *library);
