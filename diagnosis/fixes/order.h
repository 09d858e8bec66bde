/* Which of a finding's candidates a maintainer would choose. */
#pragma once

#include "diagnosis/fixes/ranking.h"

/*
 * Sorts them and keeps the best few, without those that `audit --fix` has refused. If two variants
 * of a library fit equally well, it keeps none: either would build, and one may be a fake.
 */
Candidates order_candidates(TargetGraph *graph, const Finding *finding, Candidates candidates);
