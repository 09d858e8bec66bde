/* One way to give a rule what it lacks: the edits, with the visibility that they need. */
#pragma once

#include "diagnosis/fixes/graph.h"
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

/*
 * Adds a target to an attribute of `rule`. There are no edits if that would make a cycle, if it is
 * there already, or if Bazel would refuse it and no edit of the workspace can change that.
 */
Candidate candidate_for_target(TargetGraph *graph, const BazelTarget *rule, const char *attribute,
                               const BazelTarget *entry, CandidateRank rank);

/* The same, for a source file of the rule's own package, which Bazel need not know. */
Candidate candidate_for_own_file(TargetGraph *graph, const BazelTarget *rule, const char *attribute,
                                 const char *file, CandidateRank rank);

/* For a file that its package keeps to itself. Buildozer cannot write an exports_files. */
Candidate candidate_for_new_group(TargetGraph *graph, const BazelTarget *rule,
                                  const char *attribute, const char *file);

/* For the files of `folder`, a Finding.listed_folder, that some patterns of its package match. */
Candidate candidate_for_glob(TargetGraph *graph, const BazelTarget *rule, const char *attribute,
                             const char *folder, const Strings *patterns);

/* Its edits, one to a line, as in Finding.candidates. */
const char *candidate_lines(Arena *arena, const Candidate *candidate);

/* Whether `audit --fix` has tried it for the finding's target, in vain. */
bool candidate_is_refused(const TargetGraph *graph, const Candidate *candidate,
                          const Finding *finding);

bool target_is_visible(Arena *arena, const BazelTarget *target, const BazelTarget *from);
