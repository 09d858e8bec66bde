/* The ways to give a rule what it lacks: the edits, with the visibility that they need. */
#pragma once

#include "diagnosis/fixes/supply.h"

/* From the best to the worst. */
typedef enum {
    RANK_LIBRARY,    /* the library that provides the file, or should */
    RANK_DIRECT,     /* the file itself, its generator or its filegroup */
    RANK_WIDENED,    /* any of those, once it has been made visible */
    RANK_BYPASS,     /* the file itself, although a library provides it */
    RANK_NEW_GROUP,  /* a new filegroup; a library with a source that the rule has already */
    RANK_LAST_RESORT /* an attribute that may not take such a file */
} CandidateRank;

typedef struct {
    Strings edits; /* none if this way has turned out to be impossible */
    CandidateRank rank;
    size_t order;               /* among those of one finding, as they were made */
    size_t fit;                 /* among libraries of one rank, the higher the better */
    size_t suspect;             /* 0 for the target that is likeliest to be at fault, and so on */
    const char *doubt;          /* why it may not work, or NULL */
    const BazelTarget *rule;    /* that gets the new entry */
    const char *attribute;      /* of that rule */
    const Supply *supply;       /* that it brings */
    const BazelTarget *entry;   /* the rule that the entry names, or NULL for a file */
    bool passes_on_its_closure; /* the entry is a library, and brings its own libraries along */
} Candidate;

typedef struct {
    Candidate *items;
    size_t count;
    const char *instead; /* if there is none: what to do in place of an edit, or NULL */
} Candidates;

/*
 * Adds a target to the attribute of a `draft`, which has its rule and rank and no edits yet. It
 * gets none if that would make a cycle, if the target is there already, or if Bazel would refuse it
 * and no edit of the workspace can change that.
 */
Candidate candidate_for_target(TargetGraph *graph, Candidate draft, const BazelTarget *entry);

/* The same, for a file of the rule's own package, which Bazel need not know. */
Candidate candidate_for_own_file(TargetGraph *graph, Candidate draft, const char *file);

/* For a file that its package keeps to itself. Buildozer cannot write an exports_files. */
Candidate candidate_for_new_group(TargetGraph *graph, Candidate draft, const char *file);

/* For the files of `folder`, a Finding.listed_folder, that some patterns of its package match. */
Candidate candidate_for_glob(TargetGraph *graph, Candidate draft, const char *folder,
                             Strings patterns);

/* Whether a file arrives with the candidate's library, or with the libraries of that. */
bool candidate_brings_along(TargetGraph *graph, const Candidate *candidate, const char *path);

/* Whether `audit --fix` has tried it for the finding's target, in vain. */
bool candidate_is_refused(const TargetGraph *graph, const Candidate *candidate,
                          const Finding *finding);

bool target_is_visible(Arena *arena, const BazelTarget *target, const BazelTarget *from);

/* suspects.c: which rule is at fault when an action lacks a file. */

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
Suspects suspects_for(TargetGraph *graph, const Finding *finding, bool wants_code);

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

/* ranking.c, order.c and resources.c: all candidates, the likeliest first. */

/*
 * For a finding, which any one of `supplies` would mend. The edits go to its suspects, and none
 * is one that `audit --fix` has refused.
 */
Candidates ranking_for(TargetGraph *graph, const Finding *finding, Supplies supplies);

/*
 * Sorts them and keeps the best few, without those that `audit --fix` has refused. If two variants
 * of a library fit equally well, it keeps none: either would build, and one may be a fake.
 */
Candidates order_candidates(TargetGraph *graph, const Finding *finding, Candidates candidates);

/*
 * The ways to pack the files that the target's code names as resources, and that no rule of the
 * target has. A program does not say which it missed, so the likeliest come one at a time, and the
 * last candidate packs them all. `draft` is the finding so far.
 */
Candidates resource_candidates(TargetGraph *graph, Finding draft);

/* globs.c: the files of a folder that an action lists. */

/* Sets Finding.listed_folder, in those findings that need a file. */
void globs_note_listings(DiagnosisBuilder *builder);

typedef struct {
    Strings patterns; /* relative to the folder's package; none if no glob fits */
    Table files;      /* the short paths of the needed files that they match */
} FolderGlob;

/* For a Finding.listed_folder. It matches only files that the action needs, or has already. */
const FolderGlob *glob_for_folder(TargetGraph *graph, const char *folder);

/* failure.c: the finding for what a failed command says it lacks. */

/* A finding that needs a file, with the ways to supply it. */
typedef struct {
    Finding *finding;
    const char *path; /* its short path */
    Candidates candidates;
} NeededFile;

/* Whether an error says which file the action failed for want of. */
bool failure_is_explained(const Diagnosis *diagnosis);

/* Adds a finding for the first wanted thing that something provides. Zeroed if there is none. */
NeededFile failure_explain(DiagnosisBuilder *builder, TargetGraph *graph);

/* For a finding about a module of the host: the ways to get that module from Bazel instead. */
NeededFile failure_replace_host(TargetGraph *graph, Finding *finding);
