/* Every way to give a target a file or a library, in the order in which a maintainer would try. */
#pragma once

#include "diagnosis/fixes/candidate.h"

typedef struct {
    Candidate *items;
    size_t count;
    const char *instead; /* if there is none: what to do in place of an edit, or NULL */
} Candidates;

/*
 * For a finding, which any one of `supplies` would mend. The edits go to its suspects, and none
 * is one that `audit --fix` has refused. `needed` has the short paths of all that the action lacks.
 */
Candidates ranking_for(TargetGraph *graph, const Finding *finding, const Supplies *supplies,
                       const Table *needed);

/* Whether a file arrives with a candidate's library, or with the libraries of that. */
bool ranking_brings_along(TargetGraph *graph, const Candidate *candidate, const char *path);
