/* What `exec` tells its user unasked, because the sandbox would otherwise be a mystery. */
#pragma once

#include "tools/cli/job.h"

typedef struct {
    Strings policy_paths;
    Strings states; /* of those paths, before the command */
    bool spoke_of_bazel;
} Remarks;

/* Call it once the job's policy is resolved. */
Remarks remarks_before(const Job *job);

/* Call it once the job is diagnosed. */
void remarks_after(const Job *job, const Remarks *remarks);
