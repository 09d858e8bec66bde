/* From a run's settings and its RunVariation to the way in which its inputs are presented. */
#pragma once

#include "forest/forest.h"
#include "spawn/pipeline.h"

/* Refuses, with ENOTSUP, what this place or this backend cannot give. */
int presenting_check(const Record *record, const PipelineOptions *options, Error *error);

/* Stages the plan, and describes that in the Record's presentation. NULL on failure. */
Forest *presenting_stage(Arena *arena, const Plan *plan, const SandboxFolder *sandbox,
                         const PipelineOptions *options, const Memo *memo, Record *record,
                         Error *error);

/* The folders that the forest's links expect to find beneath the RunVariation's mirror. */
Strings presenting_mirrored(Arena *arena, const Record *record, const PipelineOptions *options);

/* Where the command sees the execroot that lies at `place` on the host. */
const char *presenting_exec_root(const Confinement *confinement, const PipelineOptions *options,
                                 const char *place);
