/* Explains a failure by what the command says it lacks, once Bazel has said who provides that. */
#pragma once

#include "diagnosis/builder.h"
#include "diagnosis/fixes/ranking.h"

/* A finding that needs a file, with the ways to supply it. */
typedef struct {
    Finding *finding;
    const char *path; /* its short path */
    Candidates candidates;
} NeededFile;

/* Whether an error says which file the action failed for want of. */
bool failure_is_explained(const Diagnosis *diagnosis);

/* Adds a finding for the first wanted thing that something provides. Zeroed if there is none. */
NeededFile failure_explain(DiagnosisBuilder *builder, TargetGraph *graph,
                           const BazelTarget *target);

/* For a finding about a module of the host: the ways to get that module from Bazel instead. */
NeededFile failure_replace_host(TargetGraph *graph, const BazelTarget *target, Finding *finding);
