/*
 * A private stand-in for the user's --vendor_dir.
 *
 * Every Bazel command points that folder's link `bazel-external` at its own output base, and no
 * option prevents it. So an audit gives Bazel a mirror of the folder, in its own output base.
 */
#pragma once

#include "audit/build/plan.h"

/* The absolute path of the --vendor_dir that is in effect, or NULL. */
const char *vendor_find(const AuditPlan *plan);

/* Makes the mirror of `folder` anew, and adds it to the plan. */
int vendor_mirror(AuditPlan *plan, const char *folder, Error *error);
