/* `exec`: a command in place, with the warnings without which its sandbox would be a mystery. */
#pragma once

#include "audit/job/job.h"

/* In place of job_start and job_finish. It gives the job its Action. */
int exec_run(Job *job, Strings command, Error *error);
