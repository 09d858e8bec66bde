/* Which rule is at fault when an action lacks a file. */
#pragma once

#include "diagnosis/fixes/graph.h"
#include "diagnosis/fixes/supply.h"

/* A rule that may be at fault, and how it would need the file. */
typedef struct {
    const BazelTarget *rule;
    Finding__Need need;
    const char *doubt; /* why it is unlikely to be at fault, or NULL */
} Suspect;

typedef LIST(Suspect) Suspects;

/*
 * The likeliest first: the owner of the finding's referrer, its tool, a program among whose sources
 * the file lies or a plug-in of its compiler (unless it wants code), and its own target.
 */
Suspects suspects_for(TargetGraph *graph, const BazelTarget *target, const Finding *finding,
                      bool wants_code);

/* A library that may have left a file out. */
typedef struct {
    const BazelTarget *library;
    bool is_likely; /* there is a sign that the file belongs to it */
} Home;

typedef LIST(Home) Homes;

/* The libraries in the supply's package that `rule` is or depends on, the likeliest first. */
Homes suspects_homes(TargetGraph *graph, const BazelTarget *rule, const Supply *supply);

/*
 * If the BUILD file has the file where it belongs, and a rule that is written in Starlark does not
 * pass it on, then no edit can help. Returns what to do instead, or NULL.
 */
const char *suspect_fault_of_rule(TargetGraph *graph, const Suspect *suspect, const char *path);
