/* Which files a failed program may have wanted to find packed with its code. */
#pragma once

#include "diagnosis/fixes/ranking.h"

/*
 * The ways to pack the files that the target's code names as resources, and that no rule of the
 * target has. A program does not say which it missed, so the likeliest come one at a time, and the
 * last candidate packs them all. `draft` is the finding so far.
 */
Candidates resource_candidates(TargetGraph *graph, const BazelTarget *target, Finding draft);
