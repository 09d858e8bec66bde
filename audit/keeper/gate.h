/* What a build shows of one diagnosis, and whether that fails it. Users' bytes are escaped. */
#pragma once

#include "diagnosis/report/baseline.h"
#include "proto/strategy.pb-c.h"

typedef struct {
    bool fails; /* --spinney_fail_on was given */
    Finding__Level threshold;
    Baseline baseline;
} Gate;

/* `fail_on` may be NULL, and `baseline_file` empty. */
int gate_open(Arena *arena, const char *fail_on, const char *baseline_file, Gate *out,
              Error *error);

/* The first finding that fails the build, or NULL. It sets `baselined`, which gate_show needs. */
const Finding *gate_first_stopped(Arena *arena, const Gate *gate, Diagnosis *diagnosis);

/* Adds a notice for each cause. Only what fails the build is an error. */
void gate_show_findings(Arena *arena, const Gate *gate, const Diagnosis *diagnosis,
                        bool action_failed, StrategyReply *reply);
void gate_show_gaps(Arena *arena, const char *label, const Diagnosis *diagnosis, bool fails_build,
                    StrategyReply *reply);
