/* From a run's settings and its RunVariation to the way in which its inputs are presented. */
#pragma once

#include "forest/forest.h"
#include "spawn/pipeline.h"

/* Refuses, with ENOTSUP, what this place or this backend cannot give. */
int presenting_check(const Confinement *confinement, const PipelineOptions *options, Error *error);

/* Stages the plan, and fills in the Record's presentation. NULL on failure. */
Forest *presenting_stage(Arena *arena, const Plan *plan, const SandboxFolder *sandbox,
                         const PipelineOptions *options, Record *record, Error *error);

/* The folders that the forest's links expect to find beneath the RunVariation's mirror. */
Strings presenting_mirrored(Arena *arena, const Record *record, const PipelineOptions *options);
