/* Every way to give a target a file or a library, in the order in which a maintainer would try. */
#pragma once

#include "diagnosis/fixes/candidate.h"

/* A file, or a target that is wanted as a whole. */
typedef struct {
    const char *path;           /* a short path */
    const char *label;          /* of a source file, or "" */
    const BazelTarget *library; /* or NULL */
} Supply;

typedef struct {
    Supply *items;
    size_t count;
} Supplies;

typedef struct {
    Candidate *items;
    size_t count;
} Candidates;

/*
 * For a finding, which any one of `supplies` would mend. The edits go to the owner of its referrer,
 * to its tool, or to its own target. `needed` has the short paths of all that the action lacks.
 */
Candidates ranking_for(TargetGraph *graph, const Finding *finding, const Supplies *supplies,
                       const Table *needed);

/* Whether a file arrives with a candidate's library, or with the libraries of that. */
bool ranking_brings_along(TargetGraph *graph, const Candidate *candidate, const char *path);
