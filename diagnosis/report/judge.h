/* From a ReportBuilder to a finished Report: the baseline, the causes in order, and the verdict. */
#pragma once

#include "diagnosis/report/baseline.h"
#include "diagnosis/report/builder.h"

typedef struct {
    Baseline *baseline; /* or NULL */
    bool accept_new;    /* add the errors and warnings that it lacks */
    bool prune;         /* remove the entries that are known to be mended */
} BaselineOptions;

/* The status follows the `fail_on` that the builder's Report has. */
Report *judge(ReportBuilder *builder, const BaselineOptions *baseline_options);

/* How many findings at `level` or above the baseline does not accept. */
size_t judge_count_new(const Report *report, Finding__Level level);
