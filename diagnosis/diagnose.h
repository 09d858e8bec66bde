/* From a Record and the rules to findings. Needs no kernel, and looks at no file. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "proto/diagnosis.pb-c.h"
#include "proto/record.pb-c.h"

/* A zeroed one gives what an ordinary action needs, at the least cost. */
typedef struct {
    const Rules *rules; /* the policy's path rules, or NULL */
    bool unused_inputs;
} DiagnoseOptions;

/* Findings come gravest first, and then in a stable order. */
Diagnosis *diagnose(Arena *arena, const Record *record, const DiagnoseOptions *options);
