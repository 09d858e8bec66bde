/*
 * --verify: runs an action that succeeded again, to learn whether its outputs depend on anything
 * that it does not declare, and whether the undeclared files that it read matter.
 *
 * An action that is reproducible costs one run. Nothing is written outside a scratch folder.
 */
#pragma once

#include "audit/job/job.h"
#include "base/arena.h"
#include "proto/diagnosis.pb-c.h"
#include "proto/record.pb-c.h"

typedef struct {
    const char *outputs;      /* where the Record's run left its outputs; NULL for its execroot */
    const char *sandbox_base; /* NULL for the default */
} VerifyOptions;

/*
 * `diagnosis` is the Record's. Whatever keeps the action from running again is a result too, and
 * the Verification names it. The caller has no other thread.
 */
Verification *verify_record(Arena *arena, const Record *record, const Diagnosis *diagnosis,
                            const VerifyOptions *options);

/* Verifies a finished job, unless its command failed, and diagnoses it again. */
void verify_job(Job *job);
