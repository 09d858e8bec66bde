/*
 * The options by which an audit keeps to itself, whatever the user's own say: nothing is sent to a
 * server and no cache answers, unless the audit is asked to use them, and no file or link that
 * belongs to the everyday build is written.
 */
#pragma once

#include "audit/build/plan.h"

/* Adds them to the plan. Files that Bazel cannot be told not to write go to its output base. */
void overrides_add(AuditPlan *plan);
