/* From a Record and the rules to findings. Needs no kernel, and looks at no file. */
#pragma once

#include "diagnosis/fixes/fixes.h"
#include "diagnosis/survey/host/inventory.h"
#include "proto/diagnosis.pb-c.h"
#include "proto/record.pb-c.h"
#include "spawn/policy/finding_rules.h"

/* A zeroed one gives what an ordinary action needs, at the least cost. */
typedef struct {
    const Rules *rules; /* the policy's, or NULL */
    bool unused_inputs;
    const HostIndex *host;  /* adds the host-dependency notes */
    const FactIndex *facts; /* makes fixes exact, and locates each target */
} DiagnoseOptions;

/* Findings come gravest first, and then in a stable order. They borrow from the Record. */
Diagnosis *diagnose(Arena *arena, const Record *record, const DiagnoseOptions *options);
