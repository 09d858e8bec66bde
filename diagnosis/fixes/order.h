/*
 * Which of a finding's candidates a maintainer would choose.
 *
 * The best is the library that provides the file, or that left it out. Next comes the file, its
 * generator or its filegroup; then any of those, made visible to the one package that needs it; and
 * last the file although a library provides it, a new filegroup, or another attribute.
 */
#pragma once

#include "diagnosis/fixes/ranking.h"

/*
 * Sorts them and keeps the best few, without those that `audit --fix` has refused. If two variants
 * of a library fit equally well, it keeps none: either would build, and one may be a fake.
 */
Candidates order_candidates(TargetGraph *graph, const Finding *finding, Candidates candidates);
