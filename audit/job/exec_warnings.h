/* What `exec` tells its user unasked, because the sandbox would otherwise be a mystery. */
#pragma once

#include "audit/job/job.h"

typedef struct {
    Strings policy_paths;
    Strings states; /* of those paths, before the command */
    bool spoke_of_bazel;
} ExecWarnings;

/* Call it once the job's policy is resolved. */
ExecWarnings exec_warn_before(const Job *job);

/* Call it once the job is diagnosed. */
void exec_warn_after(const Job *job, const ExecWarnings *warnings);
