/* Works out everything that init and the command will need, before either exists. */
#pragma once

#include "spawn/launch.h"
#include "spawn/pipeline.h"

/* Fills in `launch` for a Record whose inputs have been presented. */
int launch_plan(Launch *launch, Record *record, const PipelineOptions *options,
                const Inputs *entries, const SandboxFolder *sandbox_folder, Error *error);
