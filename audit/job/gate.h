/*
 * The everyday build as a gate: which findings fail it, and which actions still have one.
 *
 * Bazel does not rerun an action that is up to date, so the diagnosis of each that had an error, a
 * warning or a gap is kept in the output base until the action runs clean.
 */
#pragma once

#include "diagnosis/report/baseline.h"
#include "proto/strategy.pb-c.h"

typedef struct {
    Arena *arena;
    const char *fail_on; /* "error", "warning" or NULL */
    Baseline baseline;
} Gate;

/* `fail_on` may be NULL, and `baseline_file` empty. */
int gate_open(Arena *arena, const char *fail_on, const char *baseline_file, Gate *out,
              Error *error);

/* Sets `baselined` in the findings that the baseline accepts. The two below rely on it. */
void gate_apply_baseline(Gate *gate, Diagnosis *diagnosis);

bool gate_stops_finding(const Gate *gate, const Finding *finding);

/* The first finding or gap that fails the action, in words. NULL if it passes. */
const char *gate_objection(const Gate *gate, const Diagnosis *diagnosis);

/* Keeps the diagnosis of an action that has just succeeded, or forgets its last one if this is
 * clean. */
int gate_remember(Arena *arena, const Action *action, const UnmendedAction *unmended, Error *error);

/* Adds to the reply each remembered action that would not pass. */
int gate_review(Gate *gate, const char *output_base, StrategyReply *reply, Error *error);
